"""Both modes behind real nginx on loopback, with TLS and a sub-path, configured as docs/hosting.md says."""

import asyncio
import os
import re
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import aiohttp
import pytest
from yarl import URL

from flygo.benchmarks.client import connect_client, create_http_session, launch_server
from tests.server.helpers import play_moves

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
HOSTING_PAGE = Path(__file__).parents[2] / "docs" / "hosting.md"
CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem; {locations} }}
}}
"""

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="nginx or openssl is not installed"),
]


@contextmanager
def serve_behind_nginx(directory, *options, strips_path):
    """Yield the public URL and a TLS context that trusts it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = URL(f"https://127.0.0.1:{listener.getsockname()[1]}/flygo/")
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    )
    subprocess.run(["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=directory, check=True)
    options = (*options, "--connectome", "small", "--body", "procedural", "--size", 3)
    with launch_server(directory, *options, "--public-url", url, "--trusted-proxy", "127.0.0.1") as server:
        locations = re.search(r"```nginx\n(.*?)```", HOSTING_PAGE.read_text("utf-8"), re.DOTALL)[1]
        locations = locations.replace("8765/", f"{server.url.port}{'/' * strips_path}")
        (directory / "nginx.conf").write_text(CONFIGURATION.format(port=url.port, locations=locations))
        with subprocess.Popen([NGINX, "-p", directory, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
            try:
                while not (directory / "nginx.pid").exists():
                    assert nginx.poll() is None
                    time.sleep(0.05)
                yield url.with_query(server.url.query), ssl.create_default_context(cafile=directory / "cert.pem")
            finally:
                nginx.terminate()


def open_browser_session(url, context, address="127.0.0.1"):
    connector = aiohttp.TCPConnector(ssl=context, local_addr=(address, 0))
    return create_http_session(url, connector=connector, headers={"Origin": str(url.origin())})


@pytest.mark.slow
async def test_visitors_play_behind_nginx(small, tmp_path):
    with serve_behind_nginx(tmp_path, "--visitors", strips_path=True) as (url, context):
        async with open_browser_session(url, context) as http, connect_client(url, http) as client:
            (cookie,) = http.cookie_jar
            assert (cookie["secure"], cookie["httponly"], cookie["path"]) == (True, True, "/flygo/")
            await client.wait_until_ready()
            await play_moves(client, "b2")
            await client.wait_until(lambda: len(client.state["moves"]) == 2 and client.frames)
            assert (await http.get("metrics")).status == 403
            assert (await http.get("api/state", headers={"Origin": "https://other.example"})).status == 403


@pytest.mark.slow
async def test_the_shared_table_needs_its_token_and_limits_each_client_behind_nginx(small, tmp_path):
    with serve_behind_nginx(tmp_path, "--players", "human", "human", strips_path=False) as (url, context):
        async with open_browser_session(url, context) as http, connect_client(url, http) as client:
            await client.wait_until_ready()
            await play_moves(client, "b2")
            assert (await http.post("api/command", json={"type": "play", "point": "a1"})).status == 403
            async with open_browser_session(url, context, "127.0.0.2") as busy_http:
                responses = await asyncio.gather(*(busy_http.head("api/state") for _ in range(900)))
                assert {response.status for response in responses} == {200, 429}
            assert (await http.get("api/state")).status == 200
