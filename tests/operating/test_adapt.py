import json
import shutil

import numpy as np
import pytest
import torch
from helpers import people_vectors, walk

import resight
from resight import Gallery, ResightError
from resight.embedding.points import OperatingPoints
from resight.matching.audition import Audition, Entrant, audition
from resight.matching.guessing import Known, guess_people
from resight.models.families import build_network
from resight.operating import adapt as job
from resight.training import loop
from resight.training import site as training
from resight.training.losses import camera_contrastive_loss
from resight.training.objectives.site import SiteObjective

BRIEF = 1e-3  # minutes: one step a round


def nothing_known(cameras):
    return Known(np.array(cameras), np.arange(len(cameras)), np.zeros((len(cameras),) * 2, bool))


def test_guesses_join_returns_and_mutual_matches_but_never_those_known_apart():
    views = people_vectors(20, 6, noise=0.6, cast=0)
    returning = views[:1, :2] + 0.1 * people_vectors(1, 2, seed=1)
    halves, known = np.concatenate([views[:, :2], views[:, 2:4], returning]), nothing_known([1] * 20 + [2] * 20 + [1])
    known.apart[5, 25] = known.apart[25, 5] = True
    labels = guess_people(halves, known, 1).people
    assert [n for n in range(20) if labels[n] != labels[20 + n]] == [5] and labels[40] == labels[0]
    assert len(set(labels)) == 21 and len(set(guess_people(halves, nothing_known(known.cameras), 0.5).people)) == 30


def test_a_stranger_counts_only_in_the_camera_of_the_one_who_is_sought():
    vectors, people = torch.eye(3)[[0, 0, 0, 1]], torch.tensor([0, 0, 1, 2])
    elsewhere, beside = (
        camera_contrastive_loss(vectors, people, torch.tensor(c), 0.1) for c in ([1, 1, 2, 1], [1] * 4)
    )
    assert elsewhere < 0.001 and beside == pytest.approx(np.log(2), abs=0.001)


def test_the_check_tells_a_sharp_model_from_a_blurred_one():
    known, held_out = nothing_known([1, 2] * 60), np.arange(120) % 5 == 0

    def entrant(noise):
        visits = people_vectors(60, 2).reshape(120, -1)
        blur = np.random.default_rng(0).normal(0, noise, (120, 3, 512))
        return Entrant(OperatingPoints.around(0.55), visits, (visits[:, None] + blur).astype(np.float32))

    check = audition(entrant(0.15), entrant(0.02), known, held_out)
    assert check.visits == 24 and check.after == 100 and check.before + 5 * check.error < 100
    assert audition(entrant(0.15), entrant(0.02), known, np.arange(120) < 3) == (3, 0, 0, 0)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with Gallery(path := tmp_path_factory.mktemp("adapt")) as gallery:
        for camera, person in ((camera, person) for camera in ("hall", "yard") for person in range(10)):
            gallery.add(walk(person, camera), camera=camera, key=str(person))
        gallery.review(1, 11, same=True)
    return path


@pytest.fixture
def small(original, tmp_path, monkeypatch):
    """A gallery, and an `open` model that is tiny and needs no download."""
    tiny = training.OPEN.model_copy(update={"depth": 3, "height": 42, "width": 42})
    monkeypatch.setattr(training, "OPEN", tiny)
    monkeypatch.setattr(training, "build_network", lambda settings, pretrained: build_network(settings))
    monkeypatch.setattr(job, "FEWEST_PEOPLE", 4)
    return shutil.copytree(original, tmp_path / "g")


def interrupted(gallery, monkeypatch, **options):
    forward = SiteObjective.forward

    def stopping(objective, *given):
        if objective.done == 3:
            raise KeyboardInterrupt
        return forward(objective, *given)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(SiteObjective, "forward", stopping)
        patch.setattr(loop, "seconds_between", lambda _: 0)
        resight.adapt(gallery, minutes=BRIEF, **options)


def test_from_open_it_resumes_moves_the_gallery_and_a_receipt_says_what_it_learned(small, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("RESIGHT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(
        job, "audition", lambda *given: audition(*given)._replace(visits=9, before=50, after=51, error=2)
    )
    before = cli("list", small, "--json").json
    interrupted(small, monkeypatch, start_from="open")
    ran = cli("adapt", small, "--from", "open", "--minutes", BRIEF, "--out", "mine")
    assert "resuming at step 3" in ran.err and "now uses the adapted model" in ran.out
    [card] = small.glob("models/*/README.md")
    assert (
        "owes nothing to Market-1501" in card.read_text()
        and "Market" not in (tmp_path / "mine/config.json").read_text()
    )
    assert cli("list", small, "--json").json == before and cli("status", small, "--json").json["model_note"] is None
    assert {path.name for path in tmp_path.iterdir()} == {"g", "mine"} and not (small / "adapting").exists()
    with Gallery(small) as gallery:
        assert gallery.config.architecture.backbone == "facebook/dinov2-small" and gallery.search(1)[0].confirmed
        later = gallery.add(walk(3), camera="hall").id
        assert gallery.forget(gallery.plan_erasure([2, later])).learned == [2]
        gallery.reembed(None)
    assert "An adapted model learned from 1 of them" in cli("forget", small, "--tracklet", 3, "--yes").out  # the copy


def test_a_model_that_is_no_better_is_dropped_and_an_erasure_restarts_an_unfinished_run(small, monkeypatch):
    monkeypatch.setattr(job, "audition", lambda *_: Audition(9, 90, 89.9, 2))
    interrupted(small, monkeypatch, start_from="open")
    with Gallery(small) as gallery:
        model = gallery.config.id
        assert gallery.forget(gallery.plan_erasure([2])).learned == [2]
        result = resight.adapt(gallery, start_from="open", minutes=BRIEF)
        assert not result.moved and gallery.config.id == model and "keeps its own" in result.verdict
        assert [2 in event["tracklets"] for event in gallery.audit() if event["action"] == "adapt"] == [True, False]
        assert gallery.forget(gallery.plan_erasure([3])).learned == []


def test_from_a_trained_model_it_keeps_the_terms_and_moves_only_if_clearly_better(
    small, trained, tmp_path, monkeypatch
):
    monkeypatch.setattr(job, "audition", lambda *_: Audition(9, 50, 51, 2))
    assert not resight.adapt(small, start_from=trained, minutes=BRIEF, out=tmp_path / "out").moved
    old, new = (json.loads((folder / "config.json").read_text()) for folder in (trained, tmp_path / "out"))
    assert new["trained_on"][:-1] == old["trained_on"] and new["id"] != old["id"] and new["policy"] == old["policy"]
    assert new["threshold"] >= old["threshold"] and "owes nothing" not in (tmp_path / "out/README.md").read_text()


def test_four_people_are_too_few(site, cli):
    ran = cli("adapt", site)
    assert ran.status == 2 and "too little to learn from" in ran.err and not (site / "adapting").exists()


def test_what_cannot_work_is_refused_before_any_training(small, crops, cli):
    for arguments, reason in [
        ([small, "--minutes", 0], "above 0"),
        ([small, "--out", crops], "other files"),
        ([small, "--from", "./nowhere"], "no model folder"),
    ]:
        ran = cli("adapt", *arguments)
        assert ran.status == 2 and reason in ran.err
    with Gallery(small) as gallery:
        with gallery.learning.turn(), pytest.raises(ResightError, match="Another run"):
            resight.adapt(small)
        gallery.add(people_vectors(1, 1)[0, 0], camera="hall")
        with pytest.raises(ResightError, match="bare descriptors"):
            resight.adapt(gallery)
    assert not (small / "adapting").exists()
