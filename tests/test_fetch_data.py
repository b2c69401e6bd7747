import functools
import gzip
import hashlib
import http.server
import os
import subprocess
import sys
import threading

import pytest

from scripts import fetch_data

FILES = {
    "wordsim/EN-MC-30.txt": b"car\tauto\t3.9\n",
    "ud-ewt/en_ewt-ud-dev.conllu.gz": b"# text = Hi\n",
}


def publish(mirror, name, content):
    path = mirror / fetch_data.locations(name)[-1]  # so that earlier revisions are passed over
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def content_of(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def fetch(data, mirror, *flags):
    command = [sys.executable, fetch_data.__file__, "--data", data, "--mirror", mirror, *flags]
    return subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"no_proxy": "*"}
    )


@pytest.fixture
def server(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as loopback:
        threading.Thread(target=loopback.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{loopback.server_port}"
        loopback.shutdown()


@pytest.fixture
def checksums(tmp_path):
    path = tmp_path / "sums"
    path.write_text(
        "".join(f"{hashlib.sha256(FILES[name]).hexdigest()}  {name}\n" for name in FILES)
    )
    return "--checksums", path


def test_fetches_once_and_repairs_a_damaged_file(tmp_path, server, checksums):
    for name, content in FILES.items():
        publish(tmp_path / "mirror", name, content)
    assert fetch(tmp_path / "data", server, *checksums).stdout.count("fetched") == 2
    (tmp_path / "data/ud-ewt/en_ewt-ud-dev.conllu.gz").write_bytes(b"cut")
    assert fetch(tmp_path / "data", server, *checksums).stdout.count("fetched") == 1
    assert {name: content_of(tmp_path / "data" / name) for name in FILES} == FILES


def test_a_wrong_or_absent_file_is_named_and_not_written(tmp_path, server, checksums):
    publish(tmp_path / "mirror", "wordsim/EN-MC-30.txt", b"changed")
    result = fetch(tmp_path / "data", server, *checksums)
    assert result.returncode == 1
    assert "EN-MC-30.txt does not match its checksum" in result.stderr
    assert "404" in result.stderr
    assert not (tmp_path / "data").exists()


def test_the_real_checksums_rebuild_the_data_folder(data, tmp_path):
    names = fetch_data.CHECKSUMS.read_text().split()[1::2]
    for name in names:
        if "MSRvid" not in name:
            publish(tmp_path / "mirror", name, content_of(data / name))
    assert fetch(tmp_path / "data", tmp_path / "mirror").returncode == 0
    assert all(content_of(tmp_path / "data" / name) == content_of(data / name) for name in names)
