"""What the audio ops share."""

from sporeform.core.operation import TensorOperation


class AudioTensorOperation(TensorOperation):
    """Base class of the audio ops."""
