"""Audio transforms."""

from sporeform.audio._base import AudioTensorOperation

__all__ = ["AudioTensorOperation"]
