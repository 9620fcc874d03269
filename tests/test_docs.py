"""The manual's commands and examples run, each page's in its own order."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
import uvicorn
from helpers import TINY, crossing, walk
from PIL import Image

from resight.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def shortened(words):
    """Training is cut to seconds, and what would take hours or other machines is only planned."""
    if words[0] in ("train", "reproduce"):
        keeps_network = "--from" in words or "cross-dataset" in words
        words += [f"--set={change}" for change in (["epochs=1"] if keeps_network else TINY)]
    return words + ["--dry-run"] * (words[0] == "reproduce" or "--cluster" in words)


@pytest.fixture
def examples(tmp_path, crops, dataset, detector, monkeypatch):
    (tmp_path / "boxes").mkdir()
    for person, camera in enumerate(["gate", "lobby"]):
        video = crossing(tmp_path / "recordings" / f"{camera}_20260314_090000.mp4", person)
        shutil.move(video.with_suffix(".txt"), tmp_path / "boxes")
    Image.fromarray(walk(0)[0]).save(tmp_path / "photo.jpg")
    for name in ("dataset", "ward", "iLIDS-VID", "prid_2011", "mars"):
        (tmp_path / name).symlink_to(dataset)
    monkeypatch.setattr(uvicorn.Server, "run", lambda server, sockets: sockets[0].close())


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "(?:sh|python)")], ids=lambda page: page.name)
def test_a_pages_examples_run(page, examples, cli):
    for line in "".join(blocks(page, "sh")).splitlines():
        for command in (part for part in line.split(" && ") if part.startswith("resight ")):
            ran = cli(*shortened(shlex.split(command, comments=True)[1:]))
            assert ran.status == 0, (command, ran.err)
    exec("".join(blocks(page, "python")), {})


def test_the_reference_lists_every_command_and_option():
    rows = {
        line.split("`")[1].split()[0]: line
        for line in (ROOT / "docs/cli.md").read_text().splitlines()[::-1]
        if line.startswith("| `")
    }
    for name, command in typer.main.get_command(app).commands.items():
        options = {option for parameter in command.params for option in parameter.opts if option.startswith("--")}
        assert set(re.findall(r"--[a-z-]+", rows[name])) == options


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
