"""Moving a gallery to another model, from its stored crops."""

import shutil
from tempfile import TemporaryFile

import numpy as np

from resight.embedding.embedder import Embedder
from resight.errors import ResightError
from resight.frames.images import from_jpeg
from resight.gallery.cameras import refresh
from resight.gallery.entries import write_descriptor
from resight.gallery.erasure import scrub
from resight.gallery.store import Store
from resight.progress import progress

BATCH = 64


def reembed(store: Store, model: Embedder) -> None:
    """All descriptors change in one transaction at the end, so searches go on meanwhile and a crash loses nothing."""
    with store.lock("index"), TemporaryFile(dir=store.folder) as spool:
        before = store.state()
        if model.config.id == before.model:
            return
        if bare := store.value("SELECT count(*) FROM tracklets WHERE id NOT IN (SELECT tracklet_id FROM crops)"):
            raise ResightError(f"{bare} tracklets were added as bare descriptors, and have no crops to embed again.")
        ids = store.column("SELECT id FROM tracklets ORDER BY id")
        with progress("Embedding again", len(ids)) as advance:
            for start in range(0, len(ids), BATCH):
                clips = [[from_jpeg(jpeg) for jpeg in store.crops(i)] for i in ids[start : start + BATCH]]
                if not all(clips):
                    break  # erased meanwhile, which the check below reports
                spool.write(model.embed(clips).tobytes())
                advance(len(clips))
        store.keep_model(model.folder)
        spool.seek(0)
        with store.transaction():
            if store.column("SELECT id FROM tracklets ORDER BY id") != ids:
                raise ResightError(
                    "The gallery changed while it was being embedded again. Nothing is lost: run it again."
                )
            store.db.execute("UPDATE state SET model = ?, edition = edition + 1", [model.config.id])
            for tracklet in ids:
                write_descriptor(store, tracklet, np.frombuffer(spool.read(4 * model.config.size), np.float32))
            refresh(store, store.column("SELECT id FROM cameras"))
            store.record("reembed", model=model.config.name)
        scrub(store)
        if store.folder:
            shutil.rmtree(store.model_folder(before.model), ignore_errors=True)
