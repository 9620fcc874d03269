"""The gallery as a Python object."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from datetime import timedelta, tzinfo
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from resight.embedding.config import ModelConfig, find_model, read_config
from resight.embedding.embedder import Embedder, load_model
from resight.errors import ResightError
from resight.files import StrPath
from resight.footage.boxes import Size, Trajectory
from resight.footage.photos import person_in
from resight.frames.images import Frames, Pixels, as_clip, from_jpeg, load
from resight.gallery import DATABASE, erasure, given, people, planning, tracklets
from resight.gallery.appearance import Appearance, Descriptor, is_descriptor
from resight.gallery.browsing import Browsing
from resight.gallery.cameras import Cameras
from resight.gallery.cases import Case, CaseName, Cases, Decision
from resight.gallery.coverage import Coverage
from resight.gallery.database import IN_LIST, as_json
from resight.gallery.erasure import Erasure, Receipt
from resight.gallery.filter import Filter, as_sql
from resight.gallery.given import Given, Moment
from resight.gallery.holdings import Holdings
from resight.gallery.learning import Learning
from resight.gallery.models import require_model
from resight.gallery.opening import open_store
from resight.gallery.people import Person
from resight.gallery.places import Places
from resight.gallery.recordings import Recordings
from resight.gallery.reembed import reembed
from resight.gallery.search import Hit, search_by_tracklet, search_by_vector
from resight.gallery.snapshot import Snapshot
from resight.gallery.tracks import Tracks
from resight.matching.looks import NO_CAMERA
from resight.progress import log
from resight.times import as_zone
from resight.tracklet import Tracklet
from resight.vectors import Vectors

Subject = int | Tracklet | Case | Frames | Descriptor  # whom to search for


class Descriptors(NamedTuple):
    ids: NDArray[np.int64]
    cameras: list[str]
    vectors: Vectors  # uncalibrated


class Gallery:
    """A searchable store of tracklets: a folder, or memory if there is no `path`. Use it from one thread at a time.

    A new gallery takes `model` (by default the bundled one) and keeps a copy; an existing one refuses any other.
    Wrong input raises ResightError and changes nothing.
    """

    def __init__(
        self, path: StrPath | None = None, model: StrPath | Embedder | None = None, *, create: bool = True
    ) -> None:
        self.path = None if path is None else Path(path).resolve()
        self._model = model if isinstance(model, Embedder) else None
        wanted = model.folder if isinstance(model, Embedder) else find_model(model)
        if create and model is not None and not (self.path and (self.path / DATABASE).exists()):
            self._model = self._model or load_model(wanted)  # a damaged model must not leave a gallery behind
        self._store = store = open_store(self.path, wanted if create else None)
        self._snapshot = Snapshot(store)
        self.cases, self.places, self.site = Cases(store), Places(store), Cameras(store)
        self.recordings, self.tracks, self.coverage = Recordings(store), Tracks(store), Coverage(store)
        self.holdings, self.browsing, self.learning = Holdings(store), Browsing(store), Learning(store)
        if model is not None:
            require_model(store, read_config(wanted))
        self._model_folder = store.model_folder
        erasure.try_to_scrub(store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return int(self._store.value("SELECT count(*) FROM tracklets"))

    def close(self) -> None:
        self._store.close()

    @property
    def config(self) -> ModelConfig:
        """Of the gallery's model."""
        return self._store.config

    @property
    def model(self) -> Embedder:
        """The gallery's own model, loaded on first use."""
        if self._model is None or self._model_folder != self._store.model_folder:
            self._model_folder = self._store.model_folder
            self._model = load_model(self._model_folder)
        return self._model

    def use(self, model: StrPath | Embedder | None, device: str = "auto") -> None:
        """Run the gallery's model on `device`, or as this Embedder. Any other model is refused."""
        if model is not None:
            require_model(self._store, model.config if isinstance(model, Embedder) else read_config(find_model(model)))
        if isinstance(model, Embedder) or device != "auto":
            self._model_folder = self._store.model_folder
            self._model = model if isinstance(model, Embedder) else load_model(self._model_folder, device=device)

    def transaction(self) -> AbstractContextManager[None]:
        """Make several changes as one."""
        return self._store.transaction()

    @contextmanager
    def indexing(self) -> Iterator[None]:
        """Take turns with other processes that index, and leave the gallery tidy."""
        with self._store.lock("index"):
            yield
            erasure.try_to_scrub(self._store)
            self._snapshot.keep_up()

    def add(
        self,
        frames: Frames | Descriptor,
        *,
        camera: str,
        key: str | None = None,
        started_at: Moment = None,
        ended_at: Moment = None,
        boxes: Trajectory | ArrayLike | None = None,
        source: StrPath | None = None,
        bgr: bool = False,
    ) -> Tracklet:
        """Store one tracklet: RGB uint8 arrays or image paths, or a (D,) descriptor from this gallery's model.

        `boxes` are (N, 6) rows of frame, seconds into the video `source`, left, top, right and bottom.
        """
        new = Given(*self._appearance(frames, bgr), ended_at, given.as_trajectory(boxes))
        with self.transaction():
            return self.tracklet(
                given.add(self._store, new, camera, None if key is None else str(key), started_at, source)
            )

    def extend(
        self,
        frames: Frames | Descriptor,
        *,
        camera: str,
        key: str,
        ended_at: Moment = None,
        boxes: Trajectory | ArrayLike | None = None,
        bgr: bool = False,
    ) -> Tracklet:
        """Add later frames to the camera's newest tracklet with this key. It keeps its id."""
        more = Given(*self._appearance(frames, bgr), ended_at, given.as_trajectory(boxes))
        with self.transaction():
            return self.tracklet(given.extend(self._store, more, camera, str(key)))

    def tracklet(self, tracklet: int) -> Tracklet:
        return tracklets.by_id(self._store, [tracklet])[0]

    def tracklets(self, ids: Sequence[int] | None = None) -> list[Tracklet]:
        """All of them in the order of their ids, fixtures included; or these, in this order."""
        return tracklets.select(self._store) if ids is None else tracklets.by_id(self._store, ids)

    def visit(self, tracklet: int) -> list[Tracklet]:
        """The tracklets of this one's passage, in time order."""
        return tracklets.of_visits(self._store, [self.tracklet(tracklet).visit])

    def browse(self, where: Filter, offset: int = 0, limit: int | None = None) -> list[Tracklet]:
        """Those that pass the filter, in time order, fixtures included."""
        page = f"SELECT id FROM tracklets t WHERE {as_sql(self._store, where)} ORDER BY started_at, id LIMIT ? OFFSET ?"
        return tracklets.select(self._store, f"t.id IN ({page})", limit or -1, offset, order="t.started_at, t.id")

    def cameras(self) -> list[str]:
        return [camera.name for camera in self.site.all()]

    def jpegs(self, tracklet: int) -> list[bytes]:
        """A tracklet's stored crops, in time order."""
        return [crop.jpeg for crop in tracklets.crops(self._store, self.tracklet(tracklet).id)]

    def crops(self, tracklet: int) -> list[Pixels]:
        """The same as RGB uint8 arrays."""
        return [from_jpeg(jpeg) for jpeg in self.jpegs(tracklet)]

    def boxes(self, tracklet: int) -> Trajectory | None:
        """Where a tracklet was at some of its frames; `every_frame()` fills in the rest. None without a video."""
        found = tracklets.boxes(self._store, self.tracklet(tracklet).id)
        return found[0] if found else None

    def frame_size(self, tracklet: int) -> Size | None:
        """The width and height of the picture that a tracklet's boxes are in, if known."""
        found = tracklets.boxes(self._store, tracklet)
        return found[1] if found else None

    def descriptors(self, ids: Iterable[int] | None = None) -> Descriptors:
        """Of all tracklets or of these, in the order of their ids."""
        where, chosen = ("1", []) if ids is None else (f"t.id {IN_LIST}", [as_json(ids)])
        with self._store.transaction(write=False):
            rows = tracklets.rows(self._store, f"{where} ORDER BY t.id", *chosen)
            names = {camera.id: camera.name for camera in self.site.all()}
        return Descriptors(rows.ids, [names[camera] for camera in rows.cameras.tolist()], rows.vectors)

    def search(
        self,
        query: Subject,
        *,
        cameras: Iterable[str] | None = None,
        after: Moment = None,
        before: Moment = None,
        area: str | None = None,
        top: int = 10,
        from_camera: str | None = None,
        pick: int | None = None,
        bgr: bool = False,
    ) -> list[Hit]:
        """The best `top` visits for an id, a case, frames or a descriptor. A time filter leaves out unknown times.

        In a lone photo the person is found first; `pick` chooses among several. `from_camera` is where frames are from.
        """
        where = Filter([cameras] if isinstance(cameras, str) else list(cameras or ()), after, before, area)
        if isinstance(query, Image.Image) or (isinstance(query, str | os.PathLike) and not os.path.isdir(query)):
            query, bgr = [person_in(load(as_clip(query)[0]), pick)], False
        elif pick is not None:
            raise ResightError("pick belongs to a query that is one photo.")
        return self.ranking(query, where, top, from_camera=from_camera, bgr=bgr)

    def ranking(
        self,
        query: Subject,
        where: Filter,
        top: int,
        *,
        from_camera: str | None = None,
        bgr: bool = False,
        record: bool = True,
    ) -> list[Hit]:
        """`search` with a Filter. Turn `record` off to look further into a search that is already logged."""
        if not isinstance(top, Integral) or top < 1:
            raise ResightError(f"top must be a whole number from 1 up, not {top!r}.")
        asked: dict[str, Any]
        if isinstance(query, Case | Tracklet | Integral):
            if from_camera is not None:
                raise ResightError("from_camera belongs to frames or a descriptor: a tracklet's camera is known.")
            with self._current() as snapshot:
                own, is_case = self._tracklet_for(query), isinstance(query, Case)
                hits, asked = (
                    search_by_tracklet(snapshot, own, where, top, is_case),
                    {"query": own.id, "case": own.case_id},
                )
        else:
            looks, known = self._appearance(query, bgr)[0], from_camera and self.site.find(from_camera, label=True)
            with self._current() as snapshot:
                require_model(self._store, looks.model)
                hits = search_by_vector(snapshot, looks, known.id if known else NO_CAMERA, where, top)
            asked = {"query": "picture"}
        if record:
            self.record("search", **asked, matches=[hit.tracklet.id for hit in hits if hit.match], **where.to_json())
        return hits

    def review(self, query: int, candidate: int, same: bool) -> Decision:
        """Confirm or reject a candidate in the query's case, which is made, with no name, if there is none."""
        decision = self.cases.review(query, candidate, same)
        if decision.merged:
            log.warning(
                "Confirming tracklet %d has merged two cases: '%s' and the query's.", candidate, decision.merged
            )
        return decision

    def undo(self, review: int) -> Decision:
        return self.cases.undo(review)

    def people(self) -> list[Person]:
        """Group the tracklets into people. Ids stay as they were wherever the groups allow."""
        self.refresh_index()
        return people.group_people(self._snapshot)

    def stored_people(self, offset: int, limit: int) -> list[Person]:
        """Some of the people, as they were last grouped."""
        return people.stored_people(self._store, offset, limit)

    def person(self, person: int) -> list[Tracklet]:
        """One of the people as last grouped, put right by the decisions since."""
        return people.tracklets_of(self._store, person)

    def correct_camera(
        self,
        name: str,
        *,
        rename: str | None = None,
        shift: timedelta = timedelta(),
        timezone: tzinfo | str | None = None,
    ) -> None:
        """Each holds for the camera's later files too. Taking another camera's name merges the two."""
        self.site.correct(name, rename, shift, as_zone(timezone) if isinstance(timezone, str) else timezone)

    def reembed(self, model: StrPath | Embedder | None) -> None:
        """Move to another model. Ids, people and cases stay."""
        reembed(self._store, model if isinstance(model, Embedder) else load_model(model))

    def plan_erasure(
        self,
        tracklets: Sequence[int] = (),
        *,
        person: int | None = None,
        case: CaseName | None = None,
        source: StrPath | None = None,
        older_than: timedelta | None = None,
        spare: Iterable[int] = (),
    ) -> Erasure:
        """What `forget` would erase, chosen in one way. A tracklet takes its visit along, except for `spare`."""
        if sum([len(tracklets) > 0, *(way is not None for way in (person, case, source, older_than))]) != 1:
            raise ResightError("Say what to forget in one way: tracklets, a person, a case, a source, or an age.")
        if older_than is not None:
            return planning.spared(planning.by_age(self._store, older_than), spare)
        with self._current() as snapshot:
            if source is not None:
                plan = planning.by_source(self._store, source)
            elif case is not None:
                own = self.cases.get(case)
                plan = replace(planning.by_visits(self._store, own.confirmed), case=own.id)
            else:
                plan = planning.by_visits(
                    self._store, tracklets if person is None else [t.id for t in self.person(person)]
                )
            return planning.with_near_matches(snapshot, planning.spared(plan, spare))

    def forget(self, plan: Erasure, /) -> Receipt:
        """Erase for good. Indexing the same footage again does not bring the tracklets back."""
        self._snapshot.release()
        return erasure.erase(self._store, plan)

    def receipt(self, number: int) -> Receipt:
        """Of an earlier erasure, by its id in the audit log."""
        return erasure.receipt_of(self._store, number)

    def record(self, action: str, **detail: Any) -> None:
        """Add to the audit log."""
        self._store.record(action, **detail)

    def audit(self, last: int | None = None) -> list[dict[str, Any]]:
        """Each search, decision, correction, export and erasure, oldest first."""
        return self._store.events(last)

    def refresh_index(self) -> None:
        """Bring what searching needs up to date now, rather than at the next search."""
        with self._current():
            pass

    @contextmanager
    def _current(self) -> Iterator[Snapshot]:
        self._snapshot.keep_up()
        with self._store.transaction(write=False):
            self._snapshot.update()
            yield self._snapshot

    def _tracklet_for(self, query: Case | Tracklet | Integral) -> Tracklet:
        if not isinstance(query, Case):
            return self.tracklet(query.id if isinstance(query, Tracklet) else int(query))
        if not (confirmed := self.cases.get(query).confirmed):
            raise ResightError(f"The case '{query.title}' has no confirmed sighting to search from.")
        return self.tracklet(confirmed[0])

    def _appearance(self, frames: object, bgr: bool) -> tuple[Appearance, int]:
        """Frames or a descriptor, made ready to store, and the number of frames."""
        if is_descriptor(frames):
            return Appearance.of_descriptor(self.config, frames), 0
        clip = as_clip(frames, bgr)
        return Appearance.of_frames(self.model, clip), len(clip)
