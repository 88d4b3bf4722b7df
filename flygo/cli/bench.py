"""`flygo bench`."""

import argparse
import importlib
import platform
import sys
import tempfile
from pathlib import Path
from typing import Any

from flygo.cli import options
from flygo.cli.output import CommandResult, open_progress_bar

AREAS = {
    "kernel": "flygo.benchmarks.kernel",
    "flies": "flygo.benchmarks.training",
    "connectome": "flygo.benchmarks.connectome",
    "tools": "flygo.benchmarks.commands",
    "flight": "flygo.benchmarks.flight",
    "eyes": "flygo.benchmarks.vision",
    "live": "flygo.benchmarks.server",
    "agent": "flygo.benchmarks.agent",
    "chess": "flygo.benchmarks.chess",
    "presets": "flygo.benchmarks.presets",
    "visitors": "flygo.benchmarks.visitors",
    "site": "flygo.benchmarks.site",
    "soak": "flygo.benchmarks.soak",
}
DEFAULT_AREAS = [area for area in AREAS if area not in ("site", "soak", "visitors")]


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quick", action="store_true", help="small inputs only")
    parser.add_argument(
        "--only", nargs="+", choices=AREAS, default=DEFAULT_AREAS, help="default: all but site, soak and visitors"
    )
    options.add_backend_option(parser)
    options.add_connectome_option(parser)


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.benchmarks.timing import BenchmarkContext
    from flygo.connectome import registry
    from flygo.training.worker_pool import resolve_job_count

    with open_progress_bar() as progress:
        connectome = registry.load_connectome(arguments.connectome, progress)
    machine = f"{platform.platform()}, {resolve_job_count(None)} cores, Python {platform.python_version()}"
    data: dict[str, Any] = {"connectome": connectome.name, "machine": machine, "backend": arguments.backend}
    lines = [f"{connectome.name} on {machine}"]
    with tempfile.TemporaryDirectory(prefix="flygo-bench-", ignore_cleanup_errors=True) as scratch:
        context = BenchmarkContext(connectome, Path(scratch), arguments.quick, arguments.backend)
        for area in arguments.only:
            for measurement in importlib.import_module(AREAS[area]).run_benchmarks(context):
                data[measurement.key] = measurement.value
                lines.append(f"{measurement.key:34} {measurement.value:10.4g}  {measurement.description}")
                print(lines[-1] if arguments.json else measurement.key, file=sys.stderr)
    return CommandResult(data, "\n".join(lines))
