"""``mindspore.log``: writes to standard error, from the level that ``GLOG_v`` sets (0 to 4)."""

import logging
import os

__all__ = ["critical", "debug", "error", "get_level", "info", "warning"]

_LEVELS = {str(level): logging.DEBUG + 10 * level for level in range(5)}
_handler = logging.StreamHandler()
_handler.setFormatter(
    logging.Formatter("[%(levelname)s] %(asctime)s [%(filename)s:%(lineno)d] %(message)s")
)
# Outside of `logging`'s tree, so that a script's own handlers do not repeat each line.
_logger = logging.Logger("mindspore", _LEVELS.get(os.environ.get("GLOG_v", ""), logging.WARNING))  # noqa: SIM112
_logger.addHandler(_handler)

debug, info, warning = _logger.debug, _logger.info, _logger.warning
error, critical = _logger.error, _logger.critical


def get_level() -> str:
    """Return the level, as ``GLOG_v`` spells it."""
    return str((_logger.level - logging.DEBUG) // 10)
