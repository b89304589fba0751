"""Text transforms."""

from sporeform.text._base import TextTensorOperation

__all__ = ["TextTensorOperation"]
