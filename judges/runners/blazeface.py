"""PaddleDetection's WIDER FACE dataset with BlazeFace's crop, for `dsclean trial`."""

import os

from judges.runners import offline

offline.forbid_network()

from judges.runners import run_paddledet as paddledet  # noqa: E402


def make_dataset() -> object:
    dataset = paddledet.WIDERFaceDataSet(
        os.environ["JUDGES_DATASET"],
        "WIDER_train/images",
        "wider_face_split/wider_face_train_bbx_gt.txt",
        paddledet.FIELDS,
    )
    dataset.parse_dataset()
    dataset.set_kwargs()
    crop = {"CropWithDataAchorSampling": {**paddledet.SAMPLER, "target_size": 640}}
    dataset.set_transform(paddledet.Compose([{"Decode": {}}, crop]))
    return dataset
