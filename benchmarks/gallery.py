"""Search in galleries of up to a million tracklets."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

import resight
from benchmarks.common import RESIGHT, embedded, process, seconds
from resight import Filter
from resight.gallery import tracklets
from resight.gallery.contest import SPARE, shortlist
from resight.gallery.filter import as_mask
from resight.gallery.search import asker_of
from resight.matching.looks import likeness
from resight.vectors import Vectors, unit

CAMERAS, VISITS, START = 20, 5, datetime(2026, 3, 1, tzinfo=UTC)
DECIDED = 100  # one person in this many has a case, with a confirmation and a rejection
FILTERS = {
    "no filter": Filter(),
    "one camera": Filter(["3"]),
    "half the cameras and 2% of the time": Filter([str(n) for n in range(10)], START, START + timedelta(days=0.6)),
}


def realistic(real: Vectors, count: int, seed: int = 0) -> Iterator[tuple[Vectors, int]]:
    """People with five tracklets each, with the covariance of real descriptors and a cast for each camera.

    A tenth of the variance is spread evenly, since a small sample understates the weak axes.
    """
    rng, size = np.random.default_rng(seed), real.shape[1]
    variances, axes = np.linalg.eigh(np.cov(real.T))
    shape = (axes * np.sqrt(0.9 * variances.clip(0) + 0.1 * variances.mean())).T.astype(np.float32)
    casts = np.random.default_rng(0).standard_normal((CAMERAS, size), np.float32)
    for _ in range(count // 5000):
        people, cameras = rng.standard_normal((1000, size), np.float32), rng.integers(CAMERAS, size=5000)
        mixed = 0.72 * people.repeat(VISITS, 0) + 0.3 * casts[cameras] + 0.62 * rng.standard_normal((5000, size))
        yield from zip(unit(real.mean(0) + mixed.astype(np.float32) @ shape), cameras.tolist(), strict=True)


def fill(path: Path, real: Vectors, count: int) -> None:
    with resight.Gallery(path) as gallery:
        for n, (vector, camera) in enumerate(realistic(real, count, seed=1)):
            gallery.add(vector, camera=str(camera), started_at=START + timedelta(days=30 * n / count))
        for first in range(1, count, VISITS * DECIDED):
            gallery.review(first, first + 1, same=True)
            gallery.review(first, first + VISITS, same=False)


def likest(gallery: resight.Gallery, query: int, where: Filter) -> list[int]:
    """The first 10 of a search's shortlist. Finding these is the vector index's job."""
    with gallery._current() as snapshot:
        asker = asker_of(snapshot, gallery.tracklet(query))[0]
        return shortlist(snapshot, asker, where, 10 + SPARE).leaders.ids[:10].tolist()


def exact_best(gallery: resight.Gallery, queries: list[int]) -> dict[str, np.ndarray]:
    """The true top 10 under each filter, from every descriptor."""
    snapshot, store = gallery._snapshot, gallery._store
    asked = snapshot.calibrated(tracklets.rows(store, f"t.id IN ({','.join(map(str, queries))}) ORDER BY t.id"))
    scores, masks = [], {name: [] for name in FILTERS}
    for start in range(0, len(gallery), 50_000):
        rows = snapshot.calibrated(tracklets.rows(store, "t.id > ? AND t.id <= ? ORDER BY t.id", start, start + 50_000))
        scores.append(np.where(asked.ids[:, None] == rows.ids, -9, likeness(asked.looks, rows.looks)))
        for name, where in FILTERS.items():
            masks[name].append(as_mask(store, where, rows))
    every = np.hstack(scores)
    return {name: np.argpartition(np.where(np.hstack(m), -every, 9), 10)[:, :10] + 1 for name, m in masks.items()}


def measure(path: Path, real: Vectors, count: int) -> Iterator[str]:
    with resight.Gallery(path) as gallery:
        gallery.refresh_index()
        undecided = [n for n in range(1, count, 7) if n % (VISITS * DECIDED) > 2 * VISITS]
        queries = sorted(np.random.default_rng(1).choice(undecided, 100, replace=False).tolist())
        in_cases = range(1, count, VISITS * DECIDED)[:20]
        for name, truth in exact_best(gallery, queries).items():
            found = [likest(gallery, query, FILTERS[name]) for query in queries]
            recall = np.mean([len(set(ids) & set(best)) / 10 for ids, best in zip(found, truth.tolist(), strict=True)])
            times = [seconds(lambda q=q, name=name: gallery.ranking(q + 1, FILTERS[name], 10)) for q in queries]
            yield f"  {name}: median {1000 * np.median(times):.1f} ms, recall@10 {recall:.3f}"
        times = [seconds(lambda q=q: gallery.search(q)) for q in in_cases]
        yield f"  from a case: median {1000 * np.median(times):.1f} ms"
        times = []
        for query, (vector, camera) in zip(queries, realistic(real, 5000, seed=len(gallery)), strict=False):
            gallery.add(vector, camera=str(camera))
            times.append(1000 * seconds(lambda query=query: gallery.search(query)))
        yield "  straight after an add: median {:.1f} ms, 9 in 10 within {:.1f}".format(*np.percentile(times, [50, 90]))
    yield "  resight search by id, whole process: {:.2f} s, {:.0f} MB".format(*process([*RESIGHT, "search", path, 7]))


def run(options: Namespace) -> Iterator[str]:
    yield f"resight --help: {min(process([*RESIGHT, '--help'])[0] for _ in range(3)):.2f} s"
    sets = [options.data / "ward", *[options.viper] * bool(options.viper)]
    real = np.array([vector for path in sets for vector in embedded(path).values()])
    for count in (10_000, 100_000, 1_000_000):
        path = options.work / f"{count}-{resight.load_model().config.id}.gallery"
        yield f"{count:,} tracklets"
        if not path.exists():
            yield f"  added one by one in {seconds(lambda path=path, count=count: fill(path, real, count)):.0f} s"
            code = "import resight, sys; resight.Gallery(sys.argv[1]).refresh_index()"
            yield "  index built in {:.1f} s, {:.0f} MB".format(*process([sys.executable, "-c", code, path]))
        yield from measure(path, real, count)
        yield "  resight people: {:.1f} s, {:.0f} MB".format(*process([*RESIGHT, "people", path]))
