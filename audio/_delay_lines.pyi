from sporeform.core.deferred import Array

def sweep(
    src: Array,
    out: Array,
    delays: Array,
    longest: int,
    dry: float,
    wet: float,
    feedback: float,
    starts: Array | None = None,
    quadratic: bool = False,
) -> None: ...
