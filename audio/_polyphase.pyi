from sporeform.core.deferred import Array

def resample(
    src: Array, out: Array, starts: Array, weights: Array, inputs: int, outputs: int, first: int
) -> None: ...
