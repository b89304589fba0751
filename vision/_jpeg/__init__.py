"""A decoder for windows of baseline JPEG files, whose pixels equal the library's.

It answers None for any file that it is not sure of. The caller then uses the library.
"""

from sporeform.core import isa

isa.prefer_variant(__path__)

from sporeform.vision._jpeg.decoder import Jpeg, parse  # noqa: E402
from sporeform.vision._jpeg.store import STORE  # noqa: E402

__all__ = ["STORE", "Jpeg", "parse"]
