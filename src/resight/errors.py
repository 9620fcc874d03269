"""The errors that a user can cause, and so can fix."""

from importlib.util import find_spec


class ResightError(ValueError):
    """Something is wrong with the input; the message says what, in plain words."""


def require_extra(extra: str, purpose: str) -> None:
    """Name the missing extra in one line, before an import can fail on it."""
    modules = {"torch": ["torch", "timm", "accelerate", "transformers", "onnxscript"], "cluster": ["distributed"]}
    if not all(find_spec(module) for module in modules[extra]):
        raise ResightError(f"{purpose} needs the '{extra}' extra: run pip install '.[{extra}]' in resight's folder.")
