"""The servers of the browser tests. All of them listen on loopback."""

import os
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from flygo.benchmarks.client import launch_server
from flygo.connectome.download import get_malecns_release

PARTIAL_BYTE_COUNT = 3_000_000
BYTE_INTERVAL_S = 0.1


class DownloadMirror(ThreadingHTTPServer):
    """Sends the start of a MaleCNS table and then single bytes, until `disconnect` is set. All else gets a 404."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), MirrorRequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.disconnect = threading.Event()
        self.requested_paths = []


class MirrorRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_paths.append(self.path)
        table = get_malecns_release().files[0]
        if not self.path.endswith(table.name) or self.server.disconnect.is_set():
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(table.bytes))
        self.end_headers()
        self.wfile.write(bytes(PARTIAL_BYTE_COUNT))
        for _ in range(PARTIAL_BYTE_COUNT):
            if self.server.disconnect.wait(BYTE_INTERVAL_S):
                return
            self.wfile.write(bytes(1))

    def log_message(self, *arguments):
        pass


class TableServer:
    """A `flygo serve` process that can be restarted on the same port. It downloads only from `mirror`."""

    def __init__(self, directory, home, mirror, *options):
        self.directory, self.saves_directory = directory, directory / "saves"
        self._options = ["--connectome", "small", "--body", "procedural", *options]
        self._environment = os.environ | {
            "FLYGO_HOME": str(home),
            "FLYGO_DOWNLOAD_MIRROR": mirror.url,
            "MENAGERIE_CACHE_DIR": str(home / "menagerie"),
        }
        self._port, self._exit_stack = 0, ExitStack()

    def __enter__(self):
        self.start_process()
        return self

    def __exit__(self, *exception):
        self.stop_process()

    def start_process(self):
        server = launch_server(self.directory, *self._options, "--port", self._port, environment=self._environment)
        url = self._exit_stack.enter_context(server).url
        self.url, self._port = str(url), url.port

    def stop_process(self):
        self._exit_stack.close()
        assert "Traceback" not in (self.directory / "server.log").read_text()
