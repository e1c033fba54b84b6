"""The loaders that judge, one entry for each format that a loader reads."""

from typing import NamedTuple


class Loader(NamedTuple):
    package: str  # its runner is runners/run_<package>.py
    format: str
    layout: str  # the key of its faults in `faults.LAYOUTS`
    trainer: str  # dsclean's profile
    environment: str = "torch"
    opens_images: bool = True
    older_release_stops_on: tuple[str, ...] = ()  # names of faults

    @property
    def name(self) -> str:
        return f"{self.package}/{self.format}"


# The slowest come first, so that the workers finish together.
LOADERS = [
    Loader("mmdetection", "voc", "voc", "mmdetection"),
    Loader("mmdetection", "coco", "coco", "mmdetection"),
    Loader("ultralytics", "yolo", "yolo", "ultralytics"),
    Loader("torchvision", "voc", "voc", "torchvision"),
    Loader("torchvision", "coco", "coco", "torchvision"),
    Loader(
        "paddledet",
        "voc",
        "voc-pairs",
        "paddledet",
        "paddle",
        older_release_stops_on=("no-difficult",),
    ),
    Loader("paddledet", "coco", "coco", "paddledet", "paddle"),
    Loader("paddledet", "wider", "wider", "paddledet-blazeface", "paddle"),
    Loader("pycocotools", "coco", "coco", "pycocotools", opens_images=False),
    Loader("trackeval", "mot", "mot", "trackeval", opens_images=False),
]
