from sporeform.core.deferred import Array

LARGEST_RADIX: int

class Transform:
    def __init__(
        self,
        window: Array,
        hop: int,
        radices: Array,
        scrambled: Array,
        place: Array,
        roots: Array,
        real: Array,
        bluestein: tuple[Array, ...],
    ) -> None: ...
    def analyse(
        self,
        src: Array,
        out: Array,
        start: int,
        zeros: int,
        border: int,
        power: float,
        bands: Array | None = None,
        weights: Array | None = None,
    ) -> None: ...
    def synthesise(self, src: Array, out: Array, start: int) -> None: ...
