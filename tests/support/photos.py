"""Made-up photos, which have detail at every scale, and the changes that their copies undergo."""

import io
import random

import numpy as np
from generate.scenes import LABELS, Scene, encode, scene
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

SIZE = 320, 240


def texture(seed, size=SIZE):
    chance, total = np.random.default_rng(seed), np.full((size[1], size[0], 3), 128.0)
    for cells in (4, 8, 16, 32, 64):
        coarse = Image.fromarray(chance.integers(0, 256, (cells, cells, 3), np.uint8))
        total += (np.asarray(coarse.resize(size)) - 128.0) * 0.9 / cells**0.4
    return Image.fromarray(total.clip(0, 255).astype(np.uint8))


def photo(seed, split="train"):
    """A photo of its own, with three boxes that do not touch."""
    return Scene(f"{seed:04d}", SIZE, scene(seed).boxes, encode(texture(seed), quality=85), split)


def staged(name, split, objects, backdrop=0):
    """Round objects on a backdrop. Each is given as (its pattern's seed, x, y, side)."""
    picture, boxes = texture(1000 + backdrop), []
    for seed, x, y, side in objects:
        mask = Image.new("L", (side, side))
        ImageDraw.Draw(mask).ellipse((0, 0, side, side), 255)
        picture.paste(texture(seed, (side, side)), (x, y), mask)
        boxes.append((LABELS[0], x, y, x + side, y + side))
    return Scene(name, SIZE, boxes, encode(picture, quality=85), split)


def on_backdrop(seed, split, side):
    chance = random.Random(seed)
    place = chance.randrange(SIZE[0] - side), chance.randrange(SIZE[1] - side)
    return staged(f"{seed:04d}", split, [(seed, *place, side)])


def video(split, frames, backdrop=0):
    """One object crosses the backdrop, at three pixels a frame."""
    return [staged(f"{n:04d}", split, [(7, 20 + 3 * n, 90, 60)], backdrop) for n in frames]


def _resized(width, height):
    def move(x, y):
        return x * width / SIZE[0], y * height / SIZE[1]

    return lambda picture: picture.resize((width, height)), move


def _framed(left, top, right, bottom, colour=(0, 0, 0)):
    """A crop, or bars where it reaches past the picture."""

    def change(picture):
        canvas = Image.new("RGB", (right - left, bottom - top), colour)
        canvas.paste(picture, (-left, -top))
        return canvas

    return change, lambda x, y: (min(max(x, left), right) - left, min(max(y, top), bottom) - top)


def _turned(way, move):
    return lambda picture: picture.transpose(Image.Transpose[way]), move


def _captioned(picture):
    ImageDraw.Draw(picture).text((215, 220), "example caption", "white", stroke_width=1)
    return picture


def _stay(x, y):
    return x, y


# What happens to the picture, and to a point in it
CHANGES = {
    "recompressed": (lambda picture: Image.open(io.BytesIO(encode(picture, quality=25))), _stay),
    "halved": _resized(160, 120),
    "stretched": _resized(416, 416),
    "black bars": _framed(0, -40, 320, 280),
    "grey bars": _framed(-53, 0, 373, 240, (114, 114, 114)),
    "grey": (lambda picture: picture.convert("L"), _stay),
    "brighter": (lambda picture: ImageEnhance.Brightness(picture).enhance(1.3), _stay),
    "darker": (lambda picture: ImageEnhance.Brightness(picture).enhance(0.6), _stay),
    "blurred": (lambda picture: picture.filter(ImageFilter.GaussianBlur(1.2)), _stay),
    "captioned": (_captioned, _stay),
    "mirrored": _turned("FLIP_LEFT_RIGHT", lambda x, y: (320 - x, y)),
    "flipped": _turned("FLIP_TOP_BOTTOM", lambda x, y: (x, 240 - y)),
    "turned left": _turned("ROTATE_90", lambda x, y: (y, 320 - x)),
    "upside down": _turned("ROTATE_180", lambda x, y: (320 - x, 240 - y)),
    "turned right": _turned("ROTATE_270", lambda x, y: (240 - y, x)),
    "cropped below": _framed(0, 0, 320, 216),
    "cropped at a corner": _framed(32, 24, 320, 240),
    "cropped a little all round": _framed(16, 12, 304, 228),
    "cropped all round": _framed(32, 24, 288, 216),
}


def copy_of(original, change="halved", name="copy", split="val"):
    """A changed copy, whose boxes follow the picture."""
    repaint, move = CHANGES[change]
    picture, boxes = repaint(Image.open(io.BytesIO(original.image))), []
    for label, x1, y1, x2, y2 in original.boxes:
        xs, ys = (sorted(map(round, own)) for own in zip(move(x1, y1), move(x2, y2), strict=True))
        boxes.append((label, xs[0], ys[0], xs[1], ys[1]))
    return Scene(name, picture.size, boxes, encode(picture, quality=80), split)
