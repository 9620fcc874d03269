"""A gallery with a vector index, at a small scale."""

import numpy as np
import pytest
from footage_of import erase
from helpers import people_vectors

from benchmarks.gallery import likest
from resight import Filter, Gallery
from resight.gallery import snapshot, tracklets, vector_index

PEOPLE = 1500
FILTERS = [Filter(), Filter(["c2"]), Filter((), "2026-03-14 10:00Z", "2026-03-14 10:20Z")]


@pytest.fixture(scope="module")
def vectors():
    """A few axes hold most of the variance, as in real descriptors."""
    values = people_vectors(PEOPLE, 3) / np.arange(8, 520) ** 0.7
    return values / np.linalg.norm(values, axis=2, keepdims=True)


@pytest.fixture(scope="module")
def folder(vectors, tmp_path_factory):
    with Gallery(path := tmp_path_factory.mktemp("large")) as gallery, gallery.transaction():
        for person, camera in np.ndindex(PEOPLE, 3):
            started_at = f"2026-03-14T{person // 64:02}:{person % 60:02}Z" if person < 900 else None
            gallery.add(vectors[person, camera], camera=f"c{camera}", key=str(person), started_at=started_at)
    return path


def best(gallery, where):
    return [set(likest(gallery, n, where)) for n in range(1, 3 * PEOPLE, 150)]


def matches(gallery):
    return [{hit.tracklet.id for hit in gallery.search(n) if hit.match} for n in range(1, 3 * PEOPLE, 150)]


def use_an_index(monkeypatch):
    monkeypatch.setattr(vector_index, "EXACT_UP_TO", 100)
    monkeypatch.setattr(vector_index, "SEGMENT", 250)


def test_the_index_finds_the_best_while_proposing_few(folder, monkeypatch):
    with Gallery(folder) as gallery:
        exact, people, matched = [best(gallery, where) for where in FILTERS], gallery.people(), matches(gallery)
    use_an_index(monkeypatch)
    monkeypatch.setattr(vector_index, "PROPOSED", 60)  # with the 50 for the shortlist, under 3% of the rows
    with Gallery(folder) as gallery:
        for where, truth in zip(FILTERS, exact, strict=True):
            assert np.mean([len(a & b) / len(a) for a, b in zip(truth, best(gallery, where), strict=True)]) >= 0.97
        assert matches(gallery) == matched and all(matched)
        assert sum(len(pool.ids) for pool in gallery._snapshot.pools) < 250
        assert len({tuple(p.tracklets) for p in gallery.people()} & {tuple(p.tracklets) for p in people}) > 0.97 * len(
            people
        )


def test_an_erasure_or_an_addition_touches_little_and_equals_a_fresh_start(folder, vectors, monkeypatch):
    use_an_index(monkeypatch)
    with Gallery(folder) as gallery:
        gallery.refresh_index()
        before = set(gallery._store.column("SELECT id FROM segments"))
        erase(gallery, 302)
        assert [hit.tracklet.id for hit in gallery.search(301, top=2) if hit.match] == [303]
        assert len(before ^ set(gallery._store.column("SELECT id FROM segments"))) == 2
        read, rows = [], tracklets.rows
        monkeypatch.setattr(tracklets, "rows", lambda *given: read.append(len((found := rows(*given)).ids)) or found)
        for person in range(40):
            read.clear()
            added = gallery.add(vectors[person, 0], camera="c1")
            assert added in [hit.tracklet for hit in gallery.search(3 * person + 1, top=3)]
            assert sum(read) < snapshot.SAMPLE + 400
        with Gallery(folder) as fresh:
            for query in (1, 500, added.id):
                kept, anew = (
                    [(hit.tracklet, round(hit.score, 5)) for hit in g.search(query)] for g in (gallery, fresh)
                )
                assert kept == anew
