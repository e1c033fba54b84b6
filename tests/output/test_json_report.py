import json

import pytest

import dsclean
from dsclean.output.json_report import json_lines
from dsclean.report import Report


@pytest.mark.parametrize("path", ["sample_data/voc", "sample_data/tfrecord", None])
def test_the_streamed_text_is_that_of_the_whole_document(path, request):
    report = Report("voc", [], [], 0, 0)
    if path:
        report = dsclean.scan(request.config.rootpath / path, jobs=0)
        assert report.findings
    assert "\n".join(json_lines(report)) == json.dumps(report.to_dict(), indent=2)
