"""The public values under their first module name, which the documentation gave."""

from zhiji.types import *  # noqa: F403
