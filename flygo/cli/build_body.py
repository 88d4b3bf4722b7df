"""`flygo build-body`: make the flight model and the browser's mesh from flybody."""

import argparse
from pathlib import Path

from flygo.cli.output import CommandResult, open_progress_bar


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--from", dest="source", type=Path, metavar="DIR", help="flybody's directory (default: download it, 10 MB)"
    )


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.physics import registry
    from flygo.physics.wingbeat import CONTROLS

    with open_progress_bar() as progress:
        body = registry.build_flybody(arguments.source, progress)
    mass_mg = body.skeleton.mass_g * 1000
    return CommandResult(
        {
            "body": body.kind,
            "dof": body.degrees_of_freedom,
            "mass_mg": mass_mg,
            "mesh": str(body.mesh_path),
            "trim_rad": dict(zip(CONTROLS, body.control_table.trim_rad, strict=True)),
            "wrench_by_control": dict(zip(CONTROLS, body.control_table.by_control, strict=True)),
        },
        f"Built {body.kind}: {body.degrees_of_freedom} degrees of freedom, {mass_mg:.4f} mg, "
        f"in {body.mesh_path.parent}. It is now the default body.",
    )
