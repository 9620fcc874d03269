"""Moving a gallery to another model, from its stored crops."""

import shutil
from itertools import batched
from tempfile import TemporaryFile

import numpy as np

from resight.embedding.embedder import Embedder
from resight.errors import ResightError
from resight.frames.images import from_jpeg
from resight.gallery import tracklets
from resight.gallery.models import keep_model, same_model
from resight.gallery.store import Store
from resight.gallery.vector_index import drop_index
from resight.progress import progress

BATCH = 64


def require_crops(store: Store) -> None:
    if bare := store.value("SELECT count(*) FROM tracklets WHERE id NOT IN (SELECT tracklet_id FROM crops)"):
        raise ResightError(f"{bare} tracklets were added as bare descriptors, and have no crops to embed again.")


def reembed(store: Store, model: Embedder) -> None:
    """All descriptors change in one transaction at the end, so searches go on meanwhile and a crash loses nothing."""
    with store.lock("index"), TemporaryFile(dir=store.folder) as spool:
        before, old_model = store.state(), store.model_folder
        if same_model(model.config, store.config):
            return
        require_crops(store)
        ids = store.column("SELECT id FROM tracklets ORDER BY id")
        with progress("Embedding again", len(ids)) as advance:
            for batch in batched(ids, BATCH, strict=False):
                clips = [[from_jpeg(c.jpeg) for c in tracklets.crops(store, i)] for i in batch]
                if not all(clips):
                    break  # erased meanwhile, which the check below reports
                spool.write(model.embed(clips).tobytes())
                advance(len(clips))
        kept = keep_model(store.folder, model.folder)
        spool.seek(0)
        with store.transaction():
            if store.state() != before:
                raise ResightError(
                    "The gallery changed while it was being embedded again. Nothing is lost: run it again."
                )
            drop_index(store)
            store.run("UPDATE state SET model = ?, edition = edition + 1", [kept])
            for tracklet in ids:
                tracklets.replace_descriptor(
                    store, tracklet, np.frombuffer(spool.read(4 * model.config.size), np.float32)
                )
            store.record("reembed", model=model.config.name)
        store.empty_journal(0)  # it has grown to the size of all descriptors
        if store.folder:
            shutil.rmtree(old_model, ignore_errors=True)
