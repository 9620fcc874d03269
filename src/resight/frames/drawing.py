"""Boxes drawn on a picture."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from resight.frames.images import Pixels

COLOUR = (255, 200, 0)


def with_boxes(pixels: Pixels, boxes: Sequence[Sequence[float]], numbered: bool = False) -> Pixels:
    image = Image.fromarray(pixels)
    pen, line = ImageDraw.Draw(image), max(2, image.height // 250)
    for number, box in enumerate(boxes, 1):
        pen.rectangle(list(box), outline=COLOUR, width=line)
        if numbered:
            pen.text(
                (box[0] + line, box[1]), str(number), COLOUR, font_size=11 * line, stroke_width=line, stroke_fill=0
            )
    return np.array(image)
