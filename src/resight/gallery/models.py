"""A gallery's own copy of its model."""

import os
import shutil
from pathlib import Path
from typing import Any

from resight.embedding.config import CARD, CONFIG, ModelConfig, graph_file, read_config
from resight.errors import ResightError
from resight.files import digest, replacing
from resight.gallery.store import MODELS, Store


def same_model(a: ModelConfig, b: ModelConfig) -> bool:
    """The same weights can still describe or decide differently, under other settings."""
    return a is b or _essence(a) == _essence(b)


def require_model(store: Store, model: ModelConfig) -> None:
    if not same_model(store.config, model):
        raise ResightError(
            f"This gallery's descriptors come from another model, '{store.config.name}', and two models never mix. "
            "Leave out --model, or move the gallery over first with: resight reembed GALLERY --model M"
        )


def keep_model(gallery: Path | None, source: Path) -> str:
    """Copy in a model's card and inference files, so that the gallery outlives the original. Returns their name."""
    if gallery is None:
        return str(source)
    config = read_config(source)
    target = gallery / MODELS / digest(_essence(config))
    for folder in (target.parent, target):
        folder.mkdir(mode=0o700, exist_ok=True)
    spare = {graph_file(g) for g in ("frames", "quality") if graph_file(g, int8=True) in config.files}
    card = [CARD] if (source / CARD).is_file() else []
    for name in [*(config.files.keys() - spare), *card, CONFIG]:
        with replacing(target / name) as draft:
            shutil.copyfile(source / name, draft)
            os.chmod(draft, 0o600)
    return target.name


def _essence(config: ModelConfig) -> dict[str, Any]:
    return config.model_dump(exclude={"format", "name", "trained_on", "files"})
