"""A simulation of the data-anchor sampler, to test the memory model against."""

import math


def sample_crop(rng, faces, target_size=640, smallest_anchor=16, min_face=8):
    """One draw of the sampler: the side that it allocates, or 0 if it drops the crop."""
    width, height = rng.choice(faces)
    size = math.sqrt(width * height)
    usable = [smallest_anchor, 2 * smallest_anchor, 4 * smallest_anchor]
    top = next((anchor for anchor in usable if anchor >= size), usable[-1])
    anchor = rng.choice([anchor for anchor in usable if anchor <= top])
    ceiling = 2 * min(anchor, size) if anchor == top else 2 * anchor
    side = width * target_size / rng.uniform(anchor / 2, ceiling)
    shrink = target_size / side
    visible = any(w * shrink * h * shrink >= min_face**2 for w, h in faces)
    return side if visible else 0
