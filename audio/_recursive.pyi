from sporeform.core.deferred import Array

def linear_filter(
    src: Array, out: Array, b: Array, a: Array, clamped: bool, backward: bool
) -> None: ...
