"""Checking records in batches gives what checking each record gives."""

from hypothesis import given, settings
from hypothesis import strategies as st

from dsclean.config.load import load_settings
from dsclean.formats.voc.edits import EDITS
from dsclean.model.boxes import Box, BoxStyle
from dsclean.model.causes import Cause
from dsclean.model.images import ImageFacts
from dsclean.model.labels import LabelList
from dsclean.model.records import DeclaredSize, Record
from dsclean.scanning.policy import Policy
from dsclean.scanning.record_checks import RecordChecker
from dsclean.scanning.survey import find_candidates

CORNERS = [(5, 5, 50, 60), (5, 5, 50, 61), (0, 9, 40, 40), (7, 7, 8, 30), (1.5, 2, 30, 30)]
CORNERS += [(60, 5, 20, 30), (5, 5, 330, 60)]
JPEG = ImageFacts(kind="jpeg", width=320, height=240, decoded=True)
IMAGES = [None, JPEG, JPEG, JPEG._replace(width=20), JPEG._replace(channels="grey")]
IMAGES += [JPEG._replace(orientation=6), ImageFacts(Cause.IMAGE_ABSENT, "does not exist")]
OPTIONS = [{}, {"error": ["box-tiny", "coordinate-zero"]}, {"drop_labels": ["cat"]}]


@st.composite
def records(draw):
    shapes = draw(st.lists(st.tuples(st.sampled_from(CORNERS), st.sampled_from(["cat", "dog"]))))
    boxes = [
        Box(*corners, label, at, at + 1, tuple(map(str, corners)))
        for at, (corners, label) in enumerate(shapes[:3])
    ]
    size = draw(st.sampled_from([None, (320, 240), (320, 240), (240, 320), (0, 0)]))
    return Record(
        "a.xml",
        "a.xml",
        BoxStyle(),
        boxes=boxes,
        size=size and DeclaredSize(*size, "its size"),
        image=draw(st.sampled_from(["a.jpg", "a.jpg", "a b.png"])),
        labels=draw(st.sampled_from([None, LabelList("labels.txt", {"dog": 0})])),
    )


@settings(max_examples=4 * settings.default.max_examples)
@given(st.lists(st.tuples(records(), st.sampled_from(IMAGES))), st.sampled_from(OPTIONS))
def test_a_batch_agrees_with_single_records(pairs, options):
    policies = [Policy(load_settings(None, options), "voc", EDITS) for _ in range(2)]
    single, batched = (RecordChecker(policy, find_candidates("voc")) for policy in policies)
    expected = [single.check(record, image) for record, image in pairs]
    batch = batched.check_all([record for record, _ in pairs], [image for _, image in pairs], 0)
    assert [repr(list(own)) for own in batch.rulings] == [repr(own.rulings) for own in expected]
    assert [own.boxes for own in batch.subjects] == [own.subject.boxes for own in expected]
    assert policies[0].unreported == policies[1].unreported
