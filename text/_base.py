"""What the text ops share."""

from sporeform.core.operation import TensorOperation


class TextTensorOperation(TensorOperation):
    """Base class of the text ops."""
