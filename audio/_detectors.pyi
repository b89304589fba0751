from sporeform.core.deferred import Array

def best_lags(src: Array, out: Array, frame: int, shortest: int, longest: int) -> None: ...
def running_median(src: Array, out: Array, window: int, largest: int) -> None: ...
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
