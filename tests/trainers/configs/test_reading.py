"""Reading each kind of config: its bases, its defaults, and what cannot be worked out."""

import pytest
from generate.scenes import save
from support.configs import CONFIGS, DARKNET, MMDETECTION, PADDLE

from dsclean.trainers.configs import read_trainer_config


@pytest.fixture
def read(tmp_path):
    def write_and_read(files):
        for name, text in files.items():
            save(tmp_path / name, text)
        return read_trainer_config(str(tmp_path / next(iter(files))))

    return write_and_read


def counts(config):
    return [count.value for count in config.classes.counts]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("", [3]),
        ("model = dict(bbox_head=dict(num_classes=len(_base_.classes) * 2 - 1))", [5]),
        ("model = dict(bbox_head=dict(num_classes={{_base_.train_dataloader.batch_size}}))", [2]),
        ("_base_.model.bbox_head.num_classes = 7", [7]),
        ("_base_.model['bbox_head'].update(num_classes=7)", [7]),
        ("a, b = 4, 6\nhead = {'num_classes': b}\nmodel = dict(bbox_head=dict(**head))", [6]),
        ("model = dict(bbox_head=dict(_delete_=True, type='Other'))", None),
        ("model = dict(rpn_head=dict(num_classes=1))", [3]),
        ("model = dict(bbox_head=dict(num_classes=int(os.environ['N'])))", None),
        ("model = dict(bbox_head=dict(num_classes='{{$N:3}}'))", None),
        ("n = 1\nif big:\n    n = 2\nmodel = dict(bbox_head=dict(num_classes=n))", None),
        ("c = ['a']\nc.append('b')\nmodel = dict(bbox_head=dict(num_classes=len(c)))", None),
        ("c = ['a']\nc += ['b']\nmodel = dict(bbox_head=dict(num_classes=len(c)))", None),
        ("for head in [_base_.model.bbox_head]:\n    head.num_classes = 9", None),
        ("model = dict(bbox_head=dict(**more()))", None),
        ("adjust(_base_.model)", None),
    ],
)
def test_python_is_followed_only_as_far_as_it_is_certain(read, code, expected):
    config = read({"mine.py": f"_base_ = ['base/a.py']\n{code}\n", "base/a.py": MMDETECTION})
    assert counts(config) == (expected or [])
    assert bool(config.unchecked) is (expected is None)


def test_python_is_never_run(read, tmp_path):
    mark = tmp_path / "ran"
    config = read({"mine.py": f"open({str(mark)!r}, 'w').close()\n{MMDETECTION}"})
    assert counts(config) == [3] and not mark.exists()


def test_bases_that_are_imported(read):
    mine = (
        "with read_base():\n    from .base.a import *\nmodel.update(bbox_head=dict(num_classes=5))"
    )
    config = read({"mine.py": mine, "base/a.py": MMDETECTION})
    assert counts(config) == [5]
    assert config.splits[0].annotations.own.file.endswith("a.py")


def test_a_base_in_an_absent_package_may_set_anything(read):
    text = MMDETECTION.replace("metainfo=dict(classes=classes), ", "")
    config = read({"mine.py": f"_base_ = 'absent_package::a.py'\n{text}"})
    assert counts(config) == [3]
    assert config.splits[0].names is None and "metainfo.classes" in config.unchecked[0]


def test_the_first_mmdetection_counts_the_background(read):
    text = "model = dict(bbox_head=dict(num_classes=4))\ndata = dict(imgs_per_gpu=2, train=dict())"
    assert read({"mine.py": text}).classes.extra == 1


def test_paddle_merges_dicts_and_replaces_tagged_ones(read):
    mine = "_BASE_: [a.yml]\nTrainReader: {batch_size: 9}\nTrainDataset: !VOCDataSet {anno_path: a}"
    config = read({"mine.yml": mine, "a.yml": PADDLE})
    assert (config.batch_size.value, config.drops_last_batch) == (9, True)
    assert (config.format.value, config.splits[0].annotations.written) == ("voc", "a")
    assert config.max_boxes.file.endswith("a.yml")


def test_yaml_anchors_and_the_old_reader_file(read):
    mine = "_READER_: a.yml\nn: &n 7\nboth: &both {batch_size: *n}\nTrainReader: {<<: *both}"
    assert read({"mine.yml": mine, "a.yml": PADDLE}).batch_size.value == 7


@pytest.mark.parametrize(("key", "datasets"), [("BAN", 6), ("RPN", 4)])
def test_the_defaults_of_siamban_and_pysot(read, key, datasets):
    config = read({"config.yaml": f"META_ARC: small\n{key}: {{TYPE: small}}\n"})
    written = [split.annotations.written for split in config.splits]
    assert len(written) == datasets and "training_dataset/coco/train2017.json" in written


def test_darknet_takes_its_other_file_only_if_there_is_no_doubt(read):
    files = {"cfg/a.cfg": DARKNET, "data/obj.data": "classes = 5\ntrain = data/train.txt\n"}
    assert counts(read(files)) == [3, 5]
    config = read({**files, "data/other.data": "classes = 6\n"})
    assert counts(config) == [3] and config.unchecked


@pytest.mark.parametrize("kind", CONFIGS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows(read, tmp_path, kind, encoding):
    _, name, text = CONFIGS[kind]
    plain = read({name: text})
    (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_trainer_config(str(tmp_path / name)) == plain


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a.yml": "x: 1\nTrainReader: [1\n"}, "a.yml:3: the config is not valid YAML"),
        ({"a.py": "x = 1\nmodel = dict(\n"}, "a.py:2: the config is not valid Python"),
        ({"a.config": "model {\n ssd {\n}"}, "a.config:1: the config is not valid protobuf"),
        ({"a.config": "model {\n a: \u201cb\u201d }"}, "use straight quotes"),
        ({"a.cfg": "[net]\nbatch 4"}, "a.cfg:2: the config is not valid for darknet"),
        ({"a.yml": "_BASE_: [\n b.yml]"}, "a.yml:2: the base config b.yml does not exist"),
        ({"a.py": "_base_ = 'b.py'"}, "a.py:1: the base config b.py does not exist"),
        ({"a.yml": "_BASE_: [b.yml]", "b.yml": "_BASE_: [a.yml]"}, "a.yml → b.yml → a.yml"),
        ({"a.py": "_base_ = ['./a.py']"}, "inherit in a circle"),
        ({"a.yml": "name: something else"}, "is not a training config"),
        ({"a.json": "{}"}, "is not a training config"),
        ({"a.py": ""}, "a.py is empty"),
        ({"a.config": "a {" * 5000}, "nested too deeply"),
    ],
)
def test_a_bad_config_gets_one_line(cli, tmp_path, files, words):
    for name, text in files.items():
        save(tmp_path / name, text)
    code, printed, error = cli("scan", tmp_path, "--trainer", tmp_path / next(iter(files)))
    assert (code, printed, error.count("\n")) == (2, "", 1)
    assert words in error
