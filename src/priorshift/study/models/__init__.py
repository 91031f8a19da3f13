"""The study's built-in models, a file each. docs/development.md shows how to add one."""

from priorshift._utils.registry import Registry

MODELS = Registry("model", __name__, "train")
