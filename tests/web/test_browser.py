"""The app in a real Chromium."""

import shutil

import pytest
from helpers import crossing, scene
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import resight


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, served):
    with browser.new_context() as context:
        opened, surprises = context.new_page(), []
        opened.on("pageerror", lambda error: surprises.append(error))
        opened.on("request", lambda request: served in request.url or surprises.append(request.url))
        opened.goto(f"{served}/?token=secret")
        yield opened
        assert not surprises


def test_search_by_click_then_confirm_reject_and_undo(page):
    assert "token" not in page.url
    page.locator(".card").first.click()
    expect(page.locator(".result.match")).to_have_id("t5")
    page.locator("#t5").get_by_text("Confirm").click()
    expect(page.locator("#t5 .tag")).to_have_text("confirmed")
    expect(page.locator(".result:focus")).to_have_count(1)
    page.keyboard.press("n")
    expect(page.locator(".result")).to_have_count(6)
    page.keyboard.press("u")
    expect(page.locator(".result")).to_have_count(7)
    page.reload()
    expect(page.locator("#t5 .tag")).to_have_text("confirmed")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#t5 .tag")).to_contain_text("match")


def test_search_by_upload_pick_and_filter(page, tmp_path, detector):
    Image.fromarray(scene([(5, 20, 0), (1, 200, 0)])).save(tmp_path / "scene.png")
    page.set_input_files("#photo", tmp_path / "scene.png")
    page.locator(".scene button").nth(1).click()
    expect(page.locator(".result.match")).to_have_count(2)
    page.select_option("[name=camera]", "hall")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".result.match b")).to_have_text(["hall"])
    page.set_input_files("#photo", tmp_path / "scene.png")
    page.locator(".scene button").first.click()
    expect(page.get_by_text("No match.")).to_be_visible()


def test_timeline_report_and_erase(page, site, crops):
    for camera, time in (("hall", "09:00"), ("yard", "09:05")):
        resight.index(site, [crops / camera], start=f"2026-03-14 {time}")
    page.get_by_role("link", name="People").click()
    page.locator(".card").first.click()
    expect(page.locator(".lane > b")).to_have_text(["hall", "yard"])
    with page.expect_download() as download:
        page.get_by_text("Download report").click()
    assert download.value.path().read_text().count("data:image/jpeg") == 8
    page.get_by_role("button", name="Erase…").click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.locator("table")).to_contain_text(str(crops / "yard" / "t0"))
    assert [t.id for t in resight.Gallery(site).tracklets()] == [2, 3, 4, 6, 7, 8]
    page.get_by_role("link", name="Audit log").click()
    expect(page.locator("tr").first).to_contain_text("forget")


def test_a_result_plays_in_its_video_or_shows_its_crops(page, served, site, tmp_path):
    video = crossing(tmp_path / "gate.mkv", 0)
    resight.index(site, [video], boxes=video.with_suffix(".txt"))
    page.goto(f"{served}/tracklets/1")
    page.locator("#t9").get_by_role("button", name="Video").click()
    expect(page.locator("video")).to_have_js_property("videoWidth", 384)
    page.keyboard.press("Escape")
    video.unlink()
    page.locator("#t9").get_by_role("button", name="Video").click()
    expect(page.locator("#player")).to_contain_text("no longer where it was")
    expect(page.locator("#player img")).to_be_visible()


@pytest.mark.parametrize("name", ["<script>alert(1)</script>", "=1+1"])
def test_a_cameras_name_stays_text(page, served, site, name):
    resight.Gallery(site).correct_camera("yard", rename=name)
    for path in ("/", "/tracklets/1", "/tracklets/5/timeline", "/audit"):
        page.goto(served + path)
        expect(page.locator("main")).to_contain_text(name)
        expect(page.locator("main script")).to_have_count(0)
