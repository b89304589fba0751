"""The text names again, under the module name that MindSpore defines its ops in."""

from sporeform.text import *  # noqa: F403
from sporeform.text import __all__ as __all__
