import pytest

from dsclean.model.splits import leaks_into


@pytest.mark.parametrize(
    ("training", "evaluation", "leaks"),
    [
        ("train", "val", True),
        ("train2017", "val2017", True),
        ("train_80", "val_20", True),
        ("train_1", "val_1", True),
        ("train_1", "val_2", False),
        ("fold01/train", "fold1/val", True),
        ("fold1/train", "fold2/val", False),
        ("train-fold60", "val-fold2", False),
        ("trainval", "val", False),
    ],
)
def test_only_different_folds_may_share_records(training, evaluation, leaks):
    assert leaks_into(training, evaluation) == leaks
