"""What ``import mindspore`` gives when MindSpore is not installed: sporeform's stand-in."""

from sporeform.core import dtypes as dtype  # noqa: F401
from sporeform.core.dtypes import *  # noqa: F403
from sporeform.core.imports import on_demand
from sporeform.core.tensor import Tensor as Tensor
from sporeform.dropin.standins.common import get_seed as get_seed
from sporeform.dropin.standins.common import set_seed as set_seed
from sporeform.dropin.standins.context import *  # noqa: F403

#: The version of MindSpore whose interface this follows.
__version__ = "2.2.0"
__getattr__ = on_demand(
    globals(), {name: f"sporeform.mindrecord:{name}" for name in ("FileReader", "FileWriter")}
)
