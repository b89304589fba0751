"""Image transforms."""

from sporeform.core import isa

isa.prefer_variant(__path__)
