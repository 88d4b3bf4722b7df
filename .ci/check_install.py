"""Install flygo as a new user would, and check that it serves its whole page and plays.

The environment is new, outside the checkout, in a directory whose name has a space and Chinese characters. No Node is
on the path, the cache starts empty, and the environment is read-only while flygo runs.
"""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.error import URLError
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

TIMEOUT_S = 600
REQUIREMENTS = Path(__file__).resolve().parents[1] / "requirements.txt"
LINK = re.compile(rb"""(?:src=|href=|url\(|import\()["'`]?((?:\.?/|assets/)[\w./-]+\.\w+)""")


def require_condition(condition: object, failure: str) -> None:
    if not condition:
        raise SystemExit(f"Install check failed: {failure}")


def fetch_url(url: str) -> bytes:
    with build_opener(ProxyHandler({})).open(url, timeout=60) as response:
        return bytes(response.read())


def isolate_environment(directory: Path) -> None:
    """Give later commands an empty cache, a working directory outside the checkout, and a path with only git and sh."""
    (directory / "path").mkdir()
    if git := shutil.which("git"):
        (directory / "path" / "git").symlink_to(git)
    (directory / "path" / "sh").symlink_to("/bin/sh")
    for name in ("PYTHONPATH", "NUMBA_CACHE_DIR"):
        os.environ.pop(name, None)
    os.environ.update(
        PATH=str(directory / "path"), FLYGO_HOME=str(directory / "cache"), XDG_DATA_HOME=str(directory / "data")
    )
    os.chdir(directory)


def install_package(python: str, source: str, environment: Path, is_pinned: bool) -> None:
    pins = environment.with_name("pins.txt")
    pins.write_text(re.sub(r"(?m)^-e .*", "", REQUIREMENTS.read_text()) if is_pinned else "")
    subprocess.run([python, "-m", "venv", environment], check=True)
    subprocess.run([environment / "bin/pip", "install", "--quiet", "--constraint", pins.name, source], check=True)


def check_page(url: str) -> int:
    """Fetch the page and whatever it links to, and count the files."""
    pending, visited = {url}, set()
    while pending:
        visited.add(page := pending.pop())
        pending |= {urljoin(page, link.decode()) for link in LINK.findall(fetch_url(page))} - visited
    require_condition(
        {".js", ".css"} <= {Path(page).suffix for page in visited}, f"the page has no script or style: {visited}"
    )
    return len(visited)


def wait_for_moves(server: subprocess.Popen[bytes], url: str) -> list[str]:
    deadline = time.monotonic() + TIMEOUT_S
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(URLError):
            state = json.loads(fetch_url(f"{url}api/state"))
            require_condition(state["status"] != "failed", f"the table failed: {state['failure']}")
            if len(state["moves"]) >= 2 and all(state["decisions"]):
                return list(state["moves"])
        time.sleep(1)
    raise SystemExit("Install check failed: the server stopped, or its flies never moved.")


def check_server(bin_directory: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    url = f"http://127.0.0.1:{port}/"
    with subprocess.Popen([bin_directory / "flygo", "--no-open", "--port", str(port)]) as server:
        try:
            print("Moves at the table:", *wait_for_moves(server, url))
            print("Files of the page:", check_page(url))
            for route in ("api/neurons", "api/body.glb"):
                require_condition(fetch_url(url + route), f"{route} is empty")
        finally:
            server.terminate()


def check_engine(bin_directory: Path) -> None:
    with subprocess.Popen(bin_directory / "pbrain-flygo", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as engine:
        assert engine.stdin and engine.stdout
        engine.stdin.write(b"START 15\nTURN 7,7\n")
        engine.stdin.flush()
        replies = (line.decode().strip() for line in engine.stdout if not line.startswith(b"MESSAGE"))
        ready, move = next(replies), next(replies)
        engine.stdin.close()
    require_condition(ready == "OK" and re.fullmatch(r"\d+,\d+", move), f"pbrain-flygo replied {ready!r} and {move!r}")
    print("Move of pbrain-flygo:", move)


def check_chess(bin_directory: Path) -> None:
    output = subprocess.check_output([bin_directory / "flygo", "move", "pretrained:chess", "e4 e5", "--json"])
    require_condition(re.fullmatch(r"([a-h][1-8]){2}", move := json.loads(output)["move"]), f"the chess move is {move}")
    print("Move of pretrained:chess:", move)


def list_files(directory: Path) -> set[tuple[Path, int]]:
    return {
        (path, path.lstat().st_mtime_ns) for path in directory.rglob("*") if path.is_file() and path.suffix != ".pyc"
    }


def make_read_only(directory: Path) -> None:
    for path in (directory, *directory.rglob("*")):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode & ~0o222)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a wheel, a source archive or a git+file:// URL")
    parser.add_argument("--python", default=sys.executable, help="the path of the Python to install under")
    parser.add_argument("--newest", action="store_true", help="take the newest dependencies, not the pinned ones")
    arguments = parser.parse_args()
    source = arguments.source if "://" in arguments.source else str(Path(arguments.source).resolve())
    with tempfile.TemporaryDirectory(prefix="五子棋 flies ") as name:
        environment = Path(name) / "environment"
        isolate_environment(Path(name))
        install_package(arguments.python, source, environment, is_pinned=not arguments.newest)
        make_read_only(environment)
        installed = list_files(environment)  # Root ignores permissions, so look for changes too.
        check_server(environment / "bin")
        check_engine(environment / "bin")
        check_chess(environment / "bin")
        require_condition(
            not (changed := list_files(environment) - installed), f"flygo wrote into its own install: {changed}"
        )
    print("The install serves the page and plays.")


if __name__ == "__main__":
    main()
