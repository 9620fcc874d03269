"""Rivals, probability and grades."""

import numpy as np
import pytest
from helpers import filled, people_vectors, save_frames, walk

from benchmarks import matching
from benchmarks.common import halves
from resight import Gallery
from resight.embedding.points import OperatingPoints
from resight.matching.links import _links
from resight.matching.looks import NO_CAMERA, Looks
from resight.matching.rivals import Rivalry
from resight.matching.trial import trial
from resight.vectors import unit


def mix(*parts):
    """A descriptor from (weight, axis) pairs."""
    vector = np.zeros(512, np.float32)
    for weight, axis in parts:
        vector[axis] = weight
    return unit(vector)


def chance(gallery, query, tracklet):
    return next(hit.probability for hit in gallery.search(query, top=999) if hit.tracklet.id == tracklet)


@pytest.mark.usefixtures("usual_points")
def test_a_look_alike_is_explained_by_their_own_partner():
    with Gallery() as gallery:
        stranger = gallery.add(mix((0.4, 0), (0.5, 1), (0.77, 2)), camera="gate")
        candidate = gallery.add(mix((0.8, 0), (0.6, 1)), camera="hall")
        alone = chance(gallery, stranger.id, candidate.id)
        partner = gallery.add(mix((0.9, 0), (0.1, 1), (0.42, 3)), camera="gate")
        assert alone > 0.8 > 0.4 > chance(gallery, stranger.id, candidate.id)
        assert gallery.search(partner.id)[0].match


@pytest.mark.parametrize("visits", [1, 3, 40])
def test_a_persons_own_visits_are_no_rivals(visits):
    with filled(people_vectors(20, 2, seed=1)) as gallery:
        for n, vector in enumerate(people_vectors(1, 2 * visits, cast=0)[0]):
            gallery.add(vector, camera=f"c{n % 2}", key="regular")
        hits = gallery.search(41, cameras=["c1"], top=99)
        assert [hit.tracklet.key for hit in hits if hit.match] == ["regular"] * visits


def test_a_rival_who_passes_often_counts_once_and_hides_no_other():
    def pressure(visits):
        others = [mix((0.3, 0), (0.9, 20 + n)) for n in range(5)]
        rivals = np.array([mix((0.5, 0), (0.8, 1), (0.2, 2 + n)) for n in range(visits)] + others)
        between, rivalry = rivals @ rivals.T, Rivalry(OperatingPoints.around(0.6), {})
        return rivalry.pressure(rivals[:, 0], 0 * rivals[:, 0], True, lambda few: between[np.ix_(few, few)])

    assert pressure(0) == pytest.approx(4 * 0.0723, abs=1e-3)
    assert [pressure(visits) for visits in (1, 3, 9)] == pytest.approx([0.47 + 3 * 0.0723] * 3, abs=1e-3)


def test_people_are_linked_by_the_scores_that_searches_give():
    numbers, rivalry = np.arange(24), Rivalry(OperatingPoints.around(0.6), {0: 3, 1: 3})
    regulars = Looks(numbers, numbers % 2, 0 * numbers, people_vectors(3, 8, noise=0.6).reshape(24, -1))
    linked = _links(regulars, np.tile(numbers, (24, 1)), rivalry).scores
    searched = np.array([rivalry.scores(regulars.take([n]), regulars, regulars) for n in numbers])
    others = ~np.eye(24, dtype=bool)
    assert linked[others] == pytest.approx(searched[others], abs=1e-4)


def test_a_pair_has_one_probability_whoever_asks_and_whatever_the_filter():
    with filled(people_vectors(15, 3, noise=1.3)) as gallery:
        table = {(a, hit.tracklet.id): hit.probability for a in range(1, 46) for hit in gallery.search(a, top=99)}
        assert any(0.1 < p < 0.9 for p in table.values())
        assert all(p == pytest.approx(table[b, a], abs=1e-4) for (a, b), p in table.items())
        hits = gallery.search(1, cameras=["c2"], top=3)
        assert [hit.probability for hit in hits] == pytest.approx([table[1, hit.tracklet.id] for hit in hits], abs=1e-4)


@pytest.mark.usefixtures("usual_points")
def test_a_sure_match_and_its_case_carry_a_photo_on():
    photo = mix((1, 0), (0.35, 1))
    with Gallery() as gallery:
        far = gallery.add(mix((0.12, 0), (1, 1)), camera="yard").id
        changed = gallery.add(mix((1, 5)), camera="roof").id
        assert not gallery.search(photo)[0].match
        near = gallery.add(mix((1, 0), (0.9, 1)), camera="gate").id
        assert [hit.tracklet.id for hit in gallery.search(photo) if hit.match] == [near, far]
        assert gallery.search(photo, cameras=["yard"])[0].match
        gallery.review(near, changed, same=True)
        hits = gallery.search(photo)
        assert [hit.tracklet.id for hit in hits[:2] if hit.match and not hit.confirmed] == [near, changed]


def test_the_more_people_a_camera_saw_the_more_a_photo_counts_as_its_own():
    points, alike, no_rivals = OperatingPoints.around(0.6), np.ones(1, np.float32), np.zeros(1, np.float32)
    for people, gap in ((1, 0.098), (7, 0.05), (70, 0.001)):
        rivalry = Rivalry(points, {0: people})
        photo, own = (rivalry.combined(alike, no_rivals, np.array([c]), np.array([0])) for c in (NO_CAMERA, 0))
        assert photo - own == pytest.approx(gap, abs=1e-3)


def test_a_lone_photo_gets_back_what_its_noise_costs():
    frames = walk(0, "yard", 4)
    with Gallery() as gallery:
        gallery.add(walk(0, "hall"), camera="hall")
        photo, descriptor = (gallery.search(q)[0].score for q in (frames[:1], gallery.model.embed([frames[:1]])))
        assert photo == pytest.approx(descriptor + 0.02, abs=1e-4)


@pytest.mark.usefixtures("usual_points")
def test_no_match_is_said_only_when_nothing_is_possible(cli):
    with Gallery("g") as gallery:
        for camera, vector in [("gate", mix((1, 0))), ("hall", mix((0.47, 0), (0.88, 1))), ("hall", mix((1, 2)))]:
            gallery.add(vector, camera=camera)
    assert cli("search", "g", 1).out.startswith("1 possible match") and cli("search", "g", 3).out.startswith(
        "No match."
    )
    results = cli("search", "g", 1, "--json").json["results"]
    assert [(r["grade"], r["match"]) for r in results] == [("possible", False), ("unlikely", False)]
    assert 0.2 <= results[0]["probability"] < 0.8 and "probability,grade" in cli("search", "g", 1, "--csv").out


def test_a_correction_leaves_other_people_as_they_were():
    with filled(people_vectors(40, 3, noise=1.5)) as gallery:
        before = gallery.people()
        first, second, third = [person for person in before if len(person.tracklets) == 3][:3]
        gallery.review(*first.tracklets[:2], same=False)
        gallery.review(second.tracklets[0], third.tracklets[1], same=True)
        assert all(person in gallery.people() for person in before if person not in (first, second, third))


def test_regulars_are_one_person_across_cameras_however_often_they_pass():
    with filled(people_vectors(20, 2, seed=1)) as gallery:
        for n, vector in enumerate(people_vectors(1, 80, cast=0, noise=0.3)[0]):
            gallery.add(vector + mix((0.5, n % 2)), camera=f"c{n % 2}")
        assert list(range(41, 121)) in [person.tracklets for person in gallery.people()]


def test_points_are_raised_for_a_model_under_which_strangers_match():
    vectors = people_vectors(40, 2, size=12, noise=0.2, cast=0).reshape(80, -1)
    labels, usual = (np.repeat(np.arange(40), 2).tolist(), [0, 1] * 40), OperatingPoints.around(0.55)
    before = trial(vectors, *labels, usual)
    after = trial(vectors, *labels, before.cautious_points())
    assert before.false > 8 and after.false <= 5.5 and after.found > 50
    assert trial(vectors, labels[0], [0] * 80, usual) is None


def test_ward_and_campus_keep_their_figures(real_data):
    site, people = matching.site_of(real_data / "ward"), halves(real_data / "ward")["all 70"]
    done = {mode: list(matching.searches(site, people, 35, mode)) for mode in (matching.BY_ID, matching.STILL)}
    for searches, least in zip(done.values(), (95, 75), strict=True):
        false, found = matching.rates(searches)
        assert false <= 5 and found >= least
    # By id, the probabilities of the grade `possible` are known to be too high.
    by_id, by_still = map(matching.reliability, done.values())
    assert all(abs(stated - true) <= 10 for stated, true, _ in [*by_still, by_id[0], by_id[-1]])
    assert matching.pairwise_f1(site.passages[0], people) >= 0.97
    found, true, false = matching.campus(real_data / "campus")
    assert found >= 0.8 * true and not false


def test_evaluate_reports_found_and_false_rates(tmp_path, cli):
    for person, camera in np.ndindex(6, 2):
        frames = walk(person, ["hall", "yard"][camera], 2)
        save_frames(tmp_path / "distinct" / str(person) / str(camera) / "t", frames)
        save_frames(
            tmp_path / "twins" / str(person) / str(camera) / "t", walk(person // 2, ["hall", "yard"][camera], 2)
        )
    distinct, twins = (cli("evaluate", name, "--json").json for name in ("distinct", "twins"))
    assert distinct["found"] > 90 and distinct["false"] == 0 and twins["false"] > 30
    assert "get a false match" in cli("evaluate", "distinct").out
