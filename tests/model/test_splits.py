import pytest

from dsclean.model.splits import leaking_pairs, needed_for_training


@pytest.mark.parametrize(
    ("training", "evaluation", "others", "leaks"),
    [
        ("train", "val", "", True),
        ("train2017", "val2017", "", True),
        ("train_80", "val_20", "", True),
        ("train_9", "val_1", "", True),
        ("train_9", "val_1", "test_1", True),
        ("train_28", "val", "", True),
        ("train_1", "val_1", "train_2 val_2", True),
        ("train_1", "val_2", "train_2 val_1", False),
        ("train_28", "val_2", "train_1 val_1 train_2", True),
        ("fold01/train", "fold1/val", "", True),
        ("fold1/train", "fold2/val", "", False),
        ("train-fold60", "val-fold2", "", False),
        ("trainval", "val", "", False),
    ],
)
def test_only_different_folds_may_share_records(training, evaluation, others, leaks):
    pairs = leaking_pairs([training, evaluation, *others.split()])
    assert ((training, evaluation) in pairs) == leaks


def test_an_extra_training_split_is_needed_only_if_it_is_the_only_one():
    assert needed_for_training(["train_negatives", "trainval", "val"], ["train"]) == []
    assert needed_for_training(["train2017"], ["trainval"]) == ["train2017"]
    assert needed_for_training(["trainval"], ["test"]) == ["trainval"]
