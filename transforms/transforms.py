"""The general transforms again, under the module name that MindSpore defines them in."""

from sporeform.transforms import *  # noqa: F403
from sporeform.transforms import __all__ as __all__
