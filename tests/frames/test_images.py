import numpy as np
import pytest
from helpers import walk
from PIL import Image

from resight.frames.flaws import Flaw, flaws_of
from resight.frames.images import images_in, read_image


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.JPG", "RGB"), ("a.jpg", "CMYK"), ("a.png", "RGBA"), ("a.webp", "RGB"), ("я b.bmp", "RGB"), ("a.heic", "RGB")],
)
def test_every_format_gives_its_clean_twin(tmp_path, name, mode):
    [clean] = walk(0, length=1)
    Image.fromarray(clean).convert(mode).save(tmp_path / name, quality=95)
    assert np.abs(read_image(tmp_path / name) - clean.astype(int)).mean() < 5


def test_exif_rotation_and_16_bit_grey(tmp_path):
    grey, exif = walk(0, length=1)[0][..., 0], Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(grey).astype(np.uint16) * 257).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read_image(tmp_path / "a.png"), np.dstack([grey] * 3))


def test_frames_are_in_numeric_order_without_litter(tmp_path):
    for name in ("12.JPG", "2.jpg", "1.jpg", "._1.jpg", ".DS_Store", "Thumbs.db"):
        (tmp_path / name).touch()
    assert images_in(tmp_path) == [str(tmp_path / name) for name in ("1.jpg", "2.jpg", "12.JPG")]


def test_flaws():
    [crop] = walk(0, length=1)
    found = [flaws_of([c]) for c in (crop, crop[..., [0, 0, 0]], crop[::4, ::4], crop[:60])]
    assert found == [0, Flaw.GREY, Flaw.TINY, Flaw.CUT_OFF]
