"""Object storage: s3fs against a moto server."""

import logging
import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from generate import voc as voc_generator
from generate.scenes import scene, truncated
from support import SAMPLES, clean, contents, movable_contents, scan
from support.servers import HOST, free_port

import dsclean
from dsclean.formats.registry import FORMATS


class Gate:
    """Stands before moto, to count requests and to fail some."""

    def __init__(self, app):
        self.app, self.listings, self.failures = app, 0, Counter()

    def __call__(self, environ, start_response):
        query = environ["QUERY_STRING"]
        self.listings += (
            "list-type" in query and "delimiter=%2F" not in query and "max-keys=1" not in query
        )
        for (ending, status), left in self.failures.items():
            if left > 0 and environ["PATH_INFO"].endswith(ending):
                self.failures[ending, status] -= 1
                start_response(status, [("Content-Length", "0")])
                return [b""]
        return self.app(environ, start_response)


@pytest.fixture(scope="module")
def server():
    pytest.importorskip("moto")
    import threading

    from moto.moto_server.werkzeug_app import create_backend_app
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    gate = Gate(create_backend_app("s3"))
    http = make_server(HOST, 0, gate, threaded=True)
    threading.Thread(target=http.serve_forever, daemon=True).start()
    gate.endpoint = f"http://{HOST}:{http.server_port}"
    yield gate
    http.shutdown()


@pytest.fixture
def upload(server, monkeypatch, request):
    import boto3
    import s3fs

    for name in [
        n for n in os.environ if n.startswith(("AWS_", "FSSPEC_")) or n.lower().endswith("_proxy")
    ]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": server.endpoint,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }.items():
        monkeypatch.setenv(name, value)
    s3fs.S3FileSystem.clear_instance_cache()
    server.failures.clear()
    client = boto3.Session().client("s3", endpoint_url=server.endpoint)

    def put(folder):
        bucket = f"data-{abs(hash(request.node.name))}"
        client.create_bucket(Bucket=bucket)
        with ThreadPoolExecutor(4) as threads:
            files = contents(folder).items()
            list(
                threads.map(
                    lambda f: client.put_object(Bucket=bucket, Key=f"set/{f[0]}", Body=f[1]), files
                )
            )
        return f"s3://{bucket}/set"

    return put


def test_more_than_a_thousand_keys_are_listed_once(server, upload, tmp_path):
    scenes = [scene(n, size=(48, 48), objects=1) for n in range(520)]
    scenes[7].image, scenes[515].image, scenes[519].image = b"", None, truncated(scenes[519].image)
    voc_generator.write(tmp_path, scenes)
    url, server.listings = upload(tmp_path), 0
    report = scan(url, jobs=2)
    assert (report.to_dict(), len(report.errors)) == (scan(tmp_path).to_dict(), 3)
    assert server.listings == 2  # pages


@pytest.mark.parametrize("name", list(FORMATS))
def test_every_format_cleans_as_it_does_locally(upload, tmp_path, name):
    remote, local = (
        clean(upload(SAMPLES / name), tmp_path / "remote"),
        clean(SAMPLES / name, tmp_path / "local"),
    )
    assert remote.to_dict() == local.to_dict()
    copies = [movable_contents(tmp_path / copy, logs=True) for copy in ("remote", "local")]
    assert copies[0] == copies[1]


def test_one_shard_by_its_url(upload):
    shard = next(path for path in sorted(contents(SAMPLES / "tfrecord")) if "record" in path)
    url = f"{upload(SAMPLES / 'tfrecord')}/{shard}"
    assert scan(url).to_dict() == scan(SAMPLES / "tfrecord" / shard).to_dict()


def test_a_passing_failure_is_retried(server, upload, voc):
    url = upload(voc)
    server.failures["0003.jpg", "503 Slow Down"] = 2
    assert (scan(url).findings, server.failures.total()) == ([], 0)


@pytest.mark.parametrize("status", ["500 Internal Server Error", "403 Forbidden", "404 Not Found"])
@pytest.mark.parametrize("file", ["0003.jpg", "0003.xml"])
def test_a_failed_read_is_exit_2_and_never_a_finding(server, upload, voc, cli, status, file):
    url = upload(voc)
    server.failures[file, status] = 1000
    code, out, err = cli("scan", url, "--jobs", 0)
    assert (code, out, err.count("\n"), file in err) == (2, "", 1, True)


def test_an_absent_bucket_and_an_endpoint_that_is_down(upload, cli, monkeypatch):
    import s3fs

    assert "does not exist" in cli("scan", "s3://no-such-bucket/set")[2]
    s3fs.S3FileSystem.clear_instance_cache()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{HOST}:{free_port()}")
    code, _, err = cli("scan", "s3://bucket/set")
    assert (code, err.count("\n"), "check the address" in err) == (2, 1, True)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    with pytest.raises(dsclean.UsageError, match=r'pip install "\.\[remote\]"'):
        scan("s3://bucket/set")
