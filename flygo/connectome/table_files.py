"""Finds the tables of one connectome in a directory: MaleCNS's by file name, and any others by their columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from flygo.connectome.table_reader import TABLE_SUFFIXES, open_table
from flygo.errors import FlygoError

_MALECNS_PREFIXES = ("body-annotations", "body-neurotransmitters", "connectome-weights")
_OTHER_GRAPHS = ("-traced-only", "-significant-only")


@dataclass(frozen=True)
class TableFiles:
    annotations: Path
    transmitters: Path
    weights: Path
    types: Path | None = None
    """FlyWire Codex has separate tables for cell types, positions and eye columns."""
    positions: Path | None = None
    eye_columns: Path | None = None

    @property
    def required_paths(self) -> tuple[Path, Path, Path]:
        return self.annotations, self.transmitters, self.weights


def find_tables(directory: Path) -> TableFiles:
    if not directory.is_dir():
        raise FlygoError(f"{directory} is not a directory. Give the directory that holds the tables.")
    paths = [
        path
        for path in sorted(directory.iterdir())
        if path.name.lower().endswith(TABLE_SUFFIXES) and not path.name.startswith((".", "~$")) and path.is_file()
    ]
    if not paths or any(path.name.startswith(_MALECNS_PREFIXES) for path in paths):
        annotations, transmitters, weights = (_find_by_prefix(directory, paths, prefix) for prefix in _MALECNS_PREFIXES)
        return TableFiles(annotations, transmitters, weights)
    return _find_by_columns(directory, paths)


def _find_by_prefix(directory: Path, paths: Sequence[Path], prefix: str) -> Path:
    matches = [
        path
        for path in paths
        if path.name.startswith(prefix) and not any(f"{suffix}." in path.name for suffix in _OTHER_GRAPHS)
    ]
    # An export beside the original does not compete with it.
    match = _require_at_most_one(directory, [path for path in matches if path.suffix == ".feather"] or matches)
    if match is None:
        raise FlygoError(
            f"{directory} has no table named {prefix}* in Feather, Parquet or CSV format. Put it there; "
            f"the {' and '.join(_OTHER_GRAPHS)} files are different graphs and are not used."
        )
    return match


def _find_by_columns(directory: Path, paths: Sequence[Path]) -> TableFiles:
    """Browsers rename Codex's downloads, so their names say nothing."""
    readers = [open_table(path) for path in paths]

    def find_table(*columns: str, without: str = "") -> Path | None:
        matches = [reader for reader in readers if reader.has_columns(*columns) and not reader.has_columns(without)]
        return _require_at_most_one(directory, [reader.path for reader in matches])

    def require_table(path: Path | None, content: str, codex_name: str, columns: str) -> Path:
        if path is None:
            unrecognised = ", ".join(reader.path.name for reader in readers if not reader.columns)
            raise FlygoError(
                f"{directory} has no table of {content}, such as Codex's {codex_name} with the columns {columns}. "
                + (f"No known column was found in {unrecognised}; CSV files must be in UTF-8. " * bool(unrecognised))
                + "See docs/data.md for the layouts."
            )
        return path

    annotations = find_table("bodyId", "superclass")
    transmitters = find_table("bodyId", "consensus_nt", without="superclass") or find_table("bodyId", "consensus_nt")
    weights = find_table("body_pre", "body_post", "weight")
    return TableFiles(
        require_table(annotations, "neurons", "classification.csv.gz", "root_id, super_class"),
        require_table(transmitters, "transmitters", "neurons.csv.gz", "root_id, nt_type"),
        require_table(weights, "edges", "connections.csv.gz", "pre_root_id, post_root_id, syn_count"),
        types=find_table("bodyId", "type", without="superclass"),
        positions=find_table("bodyId", "position", without="label"),
        eye_columns=find_table("bodyId", "p", "q"),
    )


def _require_at_most_one(directory: Path, paths: Sequence[Path]) -> Path | None:
    if len(paths) > 1:
        raise FlygoError(f"{directory} has both {paths[0].name} and {paths[1].name}. Move one of them away.")
    return paths[0] if paths else None
