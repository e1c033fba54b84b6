"""Trainers' configs that fit the small sets of the `make` fixture, from the folder above them."""

from generate.scenes import LABELS, save

from support import scan

MMDETECTION = """\
root = 'coco/'
classes = ('ball', 'crate', 'kite')
model = dict(type='FCOS', bbox_head=dict(num_classes=3))
steps = [dict(type='LoadAnnotations', with_mask=False)]
train_dataloader = dict(
    batch_size=2,
    dataset=dict(
        type='CocoDataset', data_root=root, metainfo=dict(classes=classes), pipeline=steps,
        ann_file='annotations/instances_train.json',
        data_prefix=dict(img='train/')))
val_dataloader = dict(
    dataset=dict(
        type='CocoDataset', data_root=root, metainfo=dict(classes=classes),
        ann_file='annotations/instances_val.json',
        data_prefix=dict(img='val/')))
val_evaluator = dict(ann_file=root + 'annotations/instances_val.json')
"""

MMDETECTION_2_VOC = """\
model = dict(roi_head=dict(bbox_head=[dict(num_classes=3), dict(num_classes=3)]))
custom_hooks = [dict(type='NumClassCheckHook')]
data = dict(
    samples_per_gpu=2,
    train=dict(type='RepeatDataset', times=3, dataset=dict(
        type='VOCDataset', classes=('ball', 'crate', 'kite'),
        ann_file=['voc/ImageSets/Main/train.txt'], img_prefix=['voc/'])))
"""

PADDLE = """\
architecture: YOLOv3
num_classes: 3
TrainDataset:
  !COCODataSet
    dataset_dir: coco
    anno_path: annotations/instances_train.json
    image_dir: train
    data_fields: [image, gt_bbox, gt_poly]
TrainReader:
  batch_size: 2
  drop_last: true
  batch_transforms:
    - PadBox: {num_max_boxes: 50}
"""

PADDLE_OLD = """\
architecture: FasterRCNN
num_classes: 4
TrainReader:
  dataset:
    !COCODataSet
    dataset_dir: coco
    anno_path: annotations/instances_train.json
    image_dir: train
"""

BLAZEFACE = """\
architecture: BlazeFace
num_classes: 1
worker_num: 4
TrainDataset:
  name: WIDERFaceDataSet
  dataset_dir: wider
  anno_path: wider_face_split/wider_face_train_bbx_gt.txt
  image_dir: WIDER_train/images
TrainReader:
  sample_transforms:
    - CropWithDataAchorSampling: {target_size: 640}
"""

TENSORFLOW = """\
model {
  ssd { num_classes: 3 }  # the highest id
}
train_config: { batch_size: 2 }
train_input_reader {
  label_map_path: "tfrecord/label_map.pbtxt"
  tf_record_input_reader { input_path: 'tfrecord/' "tr?in.record" }
}
eval_input_reader {
  label_map_path: "tfrecord/label_map.pbtxt"
  tf_record_input_reader { input_path: ["tfrecord/val.record"] }
}
"""

SIAMBAN = """\
META_ARC: small
DATASET:
  NAMES:
  - PARK
  PARK:
    ROOT: siamban/crop511
    ANNO: siamban/train.json
"""

ULTRALYTICS = """\
path: yolo
train: images/train
val: images/val
names: [ball, crate, kite]
"""

DARKNET = """\
[net]
batch=2
[convolutional]
filters=24
[yolo]
mask = 0,1,2
classes=3
"""

# The format, the file's name and its text.
CONFIGS = {
    "mmdetection": ("coco", "mine.py", MMDETECTION),
    "mmdetection-2": ("voc", "mine.py", MMDETECTION_2_VOC),
    "paddle": ("coco", "mine.yml", PADDLE),
    "paddle-old": ("coco", "mine.yml", PADDLE_OLD),
    "blazeface": ("wider", "mine.yml", BLAZEFACE),
    "tensorflow": ("tfrecord", "pipeline.config", TENSORFLOW),
    "siamban": ("siamban", "config.yaml", SIAMBAN),
    "ultralytics": ("yolo", "park.yaml", ULTRALYTICS),
    "darknet": ("yolo", "mine.cfg", DARKNET),
}


def write_config(make, kind, *changes):
    """Write a dataset and its config, with each pair of `changes` replaced. Return both paths."""
    format_name, name, text = CONFIGS[kind]
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    dataset = make(format_name)
    save(config := dataset.parent / "configs" / name, text)
    if format_name == "tfrecord":
        items = (f'item {{ id: {n} name: "{name}" }}\n' for n, name in enumerate(LABELS, 1))
        save(dataset / "label_map.pbtxt", "".join(items))
    if kind == "ultralytics":
        save(config, text.replace("path: yolo", f"path: {dataset.as_posix()}"))
    return dataset, config


def mismatches(config, path=None, **options):
    report = scan(path, trainer=config, **options)
    return [finding for finding in report.findings if finding.rule == "config-mismatch"]
