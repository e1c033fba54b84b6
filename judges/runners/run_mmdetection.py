"""MMDetection: CocoDataset or VOCDataset, with the pipeline and filters of its stock configs."""

import sys
import types
from pathlib import Path


class NoOperators(types.ModuleType):
    """Stands for mmcv's compiled operators, which mmcv-lite lacks and no loader calls."""

    def __getattr__(self, name: str) -> None:
        if name.startswith("__"):
            raise AttributeError(name)


sys.modules["mmcv._ext"] = NoOperators("mmcv._ext")

import mmdet  # noqa: E402
from mmdet.datasets import CocoDataset, VOCDataset  # noqa: E402
from mmengine import Config, DefaultScope  # noqa: E402

from judges.runners import layouts  # noqa: E402
from judges.runners.pixels import describe  # noqa: E402

VERSION = mmdet.__version__
DefaultScope.get_instance("judges", scope_name="mmdet")

CONFIGS = Path(mmdet.__file__).parent / ".mim/configs/_base_/datasets"
COCO = Config.fromfile(CONFIGS / "coco_detection.py").train_dataloader.dataset
VOC = Config.fromfile(CONFIGS / "voc0712.py").train_dataloader.dataset.dataset.datasets[0]


def load_coco(root: Path) -> dict:
    images = []
    for annotations, folder in layouts.coco_splits(root):
        dataset = CocoDataset(
            ann_file=str(annotations),
            data_prefix={"img": str(folder)},
            metainfo={"classes": layouts.coco_classes(annotations)},
            filter_cfg=COCO.filter_cfg,
            pipeline=COCO.pipeline,
        )
        images += describe_all(dataset)
    return {"images": images}


def load_voc(root: Path) -> dict:
    folder, images = layouts.voc_folder(root), []
    for path in layouts.split_lists(folder / "ImageSets/Main"):
        dataset = VOCDataset(
            ann_file=str(path),
            data_prefix={"sub_data_root": str(folder)},
            metainfo={"classes": layouts.voc_classes(folder)},
            filter_cfg=VOC.filter_cfg,
            pipeline=VOC.pipeline,
        )
        images += describe_all(dataset)
    return {"images": images}


def describe_all(dataset: CocoDataset | VOCDataset) -> list[dict]:
    images = []
    for index in range(len(dataset)):
        sample = dataset[index]
        about, pixels = sample["data_samples"], sample["inputs"].permute(1, 2, 0).numpy()
        labels = [dataset.metainfo["classes"][label] for label in about.gt_instances.labels]
        images.append(describe(about.img_path, pixels, about.gt_instances.bboxes.tensor, labels))
    return images
