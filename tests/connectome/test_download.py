"""Downloads from a loopback server that injects faults, and `flygo prepare` from end to end."""

import hashlib
import json
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from flygo.cli.main import main
from flygo.connectome import download, registry
from flygo.connectome.download import DownloadError, Release, RemoteFile
from flygo.connectome.export import write_tables
from flygo.connectome.findings import Capabilities, Capability
from flygo.connectome.tables import find_tables

CONTENT = bytes(range(256)) * 1200


class FaultInjectingHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, name = self.server, self.path.rsplit("/", 1)[1]
        faults = server.faults.pop(0).split() if server.faults else []
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.range_starts.append(start)
        if "disconnect" in faults:
            return
        if faults and faults[0].isdecimal():
            self.send_response(int(faults[0]))
            self.send_header("Location", f"/moved/{name}")
            self.send_header("Retry-After", "".join(faults[1:]))
            self.end_headers()
            return
        start *= "ignore-range" not in faults
        body = b"<html>Sign in</html>" if "portal" in faults else server.files[name][start:]
        self.send_response(206 if start else 200)
        if "overlong" not in faults:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        body = body[::-1] if "corrupt" in faults else body + b"more" * ("overlong" in faults)
        self.wfile.write(body[: 1000 if {"truncate", "stall"} & set(faults) else None])
        if "stall" in faults:
            server.closing.wait()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), FaultInjectingHandler) as server:
        server.files, server.faults, server.range_starts = {"table": CONTENT}, [], []
        server.closing = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def sleeps(server, monkeypatch):
    """Replace sleeping by a record of the seconds slept before each request."""
    seconds = {}

    def record_sleep(duration_s):
        request = len(server.range_starts)
        seconds[request] = seconds.get(request, 0) + duration_s

    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=record_sleep))
    return seconds


def create_release(server):
    files = [RemoteFile(name, len(body), hashlib.sha256(body).hexdigest()) for name, body in server.files.items()]
    return Release(f"http://127.0.0.1:{server.server_port}/", files)


@pytest.mark.parametrize(
    ("faults", "range_starts"),
    [
        ([], [0]),
        (["truncate"] * 9, list(range(0, 10_000, 1000))),
        (["truncate", "302"], [0, 1000, 1000]),
        (["truncate", "ignore-range"], [0, 1000]),
        (["truncate", "truncate", "ignore-range truncate"], [0, 1000, 2000, 2000]),
        (["overlong"], [0]),
        (["503"] * 6 + ["truncate"] + ["503"] * 6, [0] * 7 + [1000] * 7),
    ],
)
def test_download_recovers_from_faults(server, tmp_path, faults, range_starts):
    server.faults, reports = list(faults), []
    download.download_release(create_release(server), tmp_path, lambda *report: reports.append(report))
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"table": CONTENT}
    assert server.range_starts == range_starts
    assert reports[-1] == ("Downloading table", len(CONTENT), len(CONTENT))


def test_transient_failures_are_retried_with_exponential_backoff(server, tmp_path, sleeps):
    server.faults = ["408", "429", "500", "disconnect", "503"]
    download.download_release(create_release(server), tmp_path)
    assert list(sleeps.values()) == pytest.approx([0.75, 1.25, 2.25, 4.25, 8.25], abs=0.251)


def test_retry_after_header_is_honoured_up_to_a_limit(server, tmp_path, sleeps):
    server.faults = ["429 20", "503 86400"]
    download.download_release(create_release(server), tmp_path)
    assert list(sleeps.values()) == [20, 120]


def test_download_can_be_cancelled_during_the_backoff(server, tmp_path, sleeps):
    def cancel_after_one_second(step, done, total):
        if done >= 1000:
            raise KeyboardInterrupt

    server.faults = ["503 100"]
    with pytest.raises(KeyboardInterrupt):
        download.download_release(create_release(server), tmp_path, cancel_after_one_second)
    assert list(sleeps.values()) == [1]


@pytest.mark.slow
def test_stalled_download_resumes(server, tmp_path):
    server.faults = ["stall"]
    download.download_release(replace(create_release(server), read_timeout_s=1), tmp_path)
    assert server.range_starts[:2] == [0, 1000]
    assert (tmp_path / "table").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("faults", "kind", "cause", "resume_offset"),
    [
        (["truncate", "404"], "status", "HTTP 404", 1000),
        (["503"] * 7, "status", "HTTP 503", 0),
        (["ignore-range truncate"] * 8, "disconnected", "closed early", 1000),
        (["portal"], "checksum", "offers 20 bytes", 0),
        (["truncate", "corrupt"], "checksum", "SHA-256", 0),
    ],
)
def test_failed_download_names_its_cause_and_can_be_repeated(server, tmp_path, faults, kind, cause, resume_offset):
    server.faults = list(faults)
    with pytest.raises(DownloadError, match=cause) as raised:
        download.download_release(create_release(server), tmp_path)
    assert (raised.value.kind, len(server.range_starts)) == (kind, len(faults))
    assert not (tmp_path / "table").exists()
    download.download_release(create_release(server), tmp_path)
    assert server.range_starts[-1] == resume_offset
    assert (tmp_path / "table").read_bytes() == CONTENT


def test_only_a_correct_file_is_not_downloaded_again(server, tmp_path):
    for content, request_count in ((CONTENT, 0), (CONTENT[::-1], 1)):
        (tmp_path / "table").write_bytes(content)
        download.download_release(create_release(server), tmp_path)
        assert len(server.range_starts) == request_count


def test_insufficient_disk_space_is_refused_before_any_request(server, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda directory: SimpleNamespace(free=1000))
    with pytest.raises(DownloadError, match="Free some space"):
        download.download_release(create_release(server), tmp_path)
    assert not server.range_starts


def test_environment_variable_selects_a_mirror(server, monkeypatch):
    monkeypatch.setenv("FLYGO_DOWNLOAD_MIRROR", create_release(server).base_url)
    assert download.get_malecns_release().base_url == create_release(server).base_url


@pytest.fixture
def publish_tables(server, empty_home, monkeypatch):
    """Return a function that makes some tables the official ones, served from loopback."""

    def serve_files(files):
        server.files = {path.name: path.read_bytes() for path in files.required_paths}
        monkeypatch.setattr(download, "get_malecns_release", lambda: create_release(server))

    return serve_files


@pytest.mark.slow
def test_download_that_can_play_becomes_the_default_without_sight(small, publish_tables, tmp_path, capsys, monkeypatch):
    capabilities = Capabilities(Capability(True, ""), Capability(True, ""), Capability(False, "No eye columns."))
    monkeypatch.setattr("flygo.experiments.capabilities.check_capabilities", lambda *_: (capabilities, []))
    publish_tables(write_tables(small, tmp_path / "source"))
    # The audit fails, because these are not the published counts.
    assert main(["prepare", "--json"]) == 1
    output = capsys.readouterr()
    assert output.err.index(" MB") < output.err.index("Downloading")
    assert json.loads(output.out)["capabilities"] == {"play": True, "flight": True, "sight": False}
    assert (registry.load_connectome().name, registry.load_connectome().fingerprint) == ("malecns", small.fingerprint)
    main(["info"])
    assert "unavailable     sight: No eye columns." in capsys.readouterr().out


def test_download_that_cannot_play_is_not_the_default(write_test_tables, publish_tables, expect_error):
    publish_tables(find_tables(write_test_tables({1: {}, 2: {}}, [(1, 2, 3)])))
    assert "Kenyon_Cell" in expect_error("prepare")
    assert registry.get_default_name() == "stand-in"
    assert registry.load_connectome("malecns").edge_count == 1
    assert not registry.read_capabilities("malecns").play.available


def test_official_files_in_a_directory_are_recognised_by_checksum(
    write_test_tables, publish_tables, server, expect_error
):
    directory = write_test_tables({1: {}, 2: {}}, [(1, 2, 3)])
    publish_tables(find_tables(directory))
    assert '"malecns" is prepared' in expect_error("prepare", "--from", directory)
    weights = find_tables(directory).weights
    weights.write_bytes(weights.read_bytes()[::-1])
    assert "SHA-256" in expect_error("prepare", "--from", directory)
    assert not server.range_starts
