"""The text names again, under the module name that MindSpore gives its vocabularies and enums."""

from sporeform.text import *  # noqa: F403
from sporeform.text import __all__ as __all__
