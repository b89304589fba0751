from sporeform.core.deferred import Array

def apply_bank(src: Array, out: Array, bands: Array, weights: Array) -> None: ...
def invert_bank(
    src: Array,
    out: Array,
    lower: Array,
    weights: Array,
    sweeps: int,
    enough: float,
    least_gain: float,
) -> None: ...
def fill_cosines(out: Array, first_gain: float, gain: float) -> None: ...
