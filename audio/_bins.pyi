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
def stretch(src: Array, out: Array, rate: float) -> None: ...
def subtract_noise(
    src: Array,
    out: Array,
    state: Array,
    first_bin: int,
    elapsed: int,
    boot: int,
    smoothing: float,
    rise: float,
    fall: float,
    amount: float,
) -> None: ...
