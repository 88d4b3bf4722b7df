"""The same tables in other formats, types and spellings give the same connectome."""

import gzip

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather

from flygo.connectome.tables import find_tables, read_tables
from flygo.errors import FlygoError

LONG_ID = 720575940607704193
NEURONS = {
    1: {"type": "DLMn a, b", "class": "MBON", "somaSide": "L", "somaLocation": [1, 2, 3]},
    2: {"type": "L1", "somaSide": "R", "assignedOlHex1": 18.0, "assignedOlHex2": 2.0, "tosomaLocation": [40, 50, 60]},
    3: {"rootSide": "R", "subclass": "fl"},
    4: {"superclass": None},
    100_000: {"somaSide": "M"},
}
EDGES = [(1, 2, 3), (2, 3, 1000), (4, 1, 9), (100_000, 1, 2)]
TRANSMITTERS = {1: "acetylcholine", 2: "glutamate", 3: "dopamine", 100_000: "unclear"}

WRITERS = {
    "polars feather": lambda path: pl.read_ipc(path.read_bytes()).write_ipc(path),
    "polars categorical": lambda path: (
        pl.read_ipc(path.read_bytes()).with_columns(pl.col(pl.String).cast(pl.Categorical)).write_ipc(path)
    ),
    "polars parquet": lambda path: pl.read_ipc(path.read_bytes()).write_parquet(path.with_suffix(".parquet")),
    "pandas feather": lambda path: pd.read_feather(path).to_feather(path),
    "pandas parquet": lambda path: pd.read_feather(path).to_parquet(path.with_suffix(".parquet"), row_group_size=2),
    "pandas csv": lambda path: pd.read_feather(path).to_csv(path.with_suffix(".csv")),
    "pandas csv.gz": lambda path: pd.read_feather(path).to_csv(path.with_suffix(".csv.gz"), index=False),
    "spreadsheet csv": lambda path: pd.read_feather(path).to_csv(
        path.with_suffix(".csv"), index=False, sep=";", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "R tsv": lambda path: path.with_suffix(".tsv").write_text(
        pd.read_feather(path).to_csv(sep="\t", na_rep="NA", index=False).replace("100000", "1e+05")
    ),
    "R doubles": lambda path: (
        pl.read_ipc(path.read_bytes()).with_columns(pl.col(pl.Int64).cast(pl.Float64)).write_ipc(path)
    ),
    "title and blank rows": lambda path: path.with_suffix(".csv").write_text(
        f"My export\n\n{pd.read_feather(path).to_csv(index=False)}\n,,\n  \n"
    ),
}
CODEX_TABLES = {
    "classification": """root_id,flow,super_class,class,sub_class,hemilineage,side,nerve
        {0},intrinsic,central,Kenyon_Cell,,,left,
        {1},intrinsic,central,MBON,,,right,
        {2},efferent,descending,,,,center,CV
        {3},afferent,sensory,visual,photo_receptor,,na,
        {4},intrinsic,optic,LA>ME,,,right,""",
    "neurons": """root_id,group,nt_type,nt_type_score
        {4},LA.ME,GLUT,0.7
        {3},LA,ACH,0.4
        {2},GNG,,0.0
        {1},MB_ML,GABA,0.8
        {0},MB_CA,DA,0.5""",
    "consolidated_cell_types": """root_id,primary_type,additional_type(s)
        {0},KCg-m,
        {1},MBON11,"MBON-y1pedc, MVP2"
        {4},L1,""",
    "Connections (Filtered)": """pre_root_id,post_root_id,neuropil,syn_count,nt_type
        {0},{1},MB_ML_L,5,ACH
        {0},{1},MB_PED_L,2,DA
        {3},{4},LA_R,40,ACH""",
    "coordinates": """root_id,position,supervoxel_id
        {0},[352000 160000  80000],1
        {0},[0 0 0],2""",
    "column_assignment": """root_id,hemisphere,type,column_id,x,y,p,q
        {4},right,L1,97,-5,2,6,-4""",
    "labels": """root_id,label,user_id,position,supervoxel_id
        {0},a label,1,[9 9 9],1""",
    "visual_neuron_types": """root_id,type,family,subsystem,category,side
        {4},other,,,intrinsic,right""",
}


def read_directory(directory):
    return read_tables(find_tables(directory), "test")


def write_codex_tables(directory, suffix):
    for name, template in CODEX_TABLES.items():
        text = "\n".join(line.strip() for line in template.format(*range(LONG_ID, LONG_ID + 5)).splitlines())
        if suffix == ".parquet":
            pl.read_csv(text.encode()).write_parquet(directory / f"{name}{suffix}")
        else:
            (directory / f"{name}{suffix}").write_bytes(
                gzip.compress(text.encode()) if "gz" in suffix else text.encode()
            )


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.slow
def test_tables_saved_again_give_the_same_connectome(write_test_tables, writer):
    directory = write_test_tables(NEURONS, EDGES, TRANSMITTERS)
    expected = read_directory(directory)
    for path in find_tables(directory).required_paths:
        WRITERS[writer](path)
        if len(list(directory.glob(f"{path.stem}.*"))) > 1:
            path.unlink()
    connectome = read_directory(directory)
    assert connectome.fingerprint == expected.fingerprint
    assert np.array_equal(connectome.positions, expected.positions)


def test_other_spellings_give_the_same_connectome_and_keep_the_former_fingerprint(read_test_connectome):
    clean = read_test_connectome(NEURONS, EDGES, TRANSMITTERS)
    sides = {1: "left", 2: "Right", 3: "", 4: "not a neuron", 100_000: " centre "}
    neurons = {body: {**columns, "somaSide": sides[body]} for body, columns in NEURONS.items()}
    connectome = read_test_connectome(neurons, EDGES, {1: "ACh", 2: "GLUT", 3: "DA", 4: "any", 100_000: "Unclear"})
    assert (connectome.fingerprint, clean.former_fingerprints) == (clean.fingerprint, ())
    assert connectome.signs[connectome.index_of([1, 2, 3])].tolist() == [1, -1, 0]
    assert connectome.matches_fingerprint("bc0c9bcdf2c20164"), "the fingerprint that version 0.1 gave these tables"


def test_unknown_names_are_listed(read_test_connectome):
    with pytest.raises(FlygoError, match=r"consensus_nt.*'gabba', 'nitric oxide'"):
        read_test_connectome(NEURONS, EDGES, {1: "gabba", 2: "nitric oxide", 3: None})
    with pytest.raises(FlygoError, match=r"somaSide.*'port'"):
        read_test_connectome({**NEURONS, 3: {"somaSide": "port"}}, EDGES)


def test_transmitter_rows_of_one_body_must_agree(write_test_tables):
    files = find_tables(write_test_tables(NEURONS, EDGES))
    feather.write_feather(
        pa.table({"body": [2, 2, 2], "consensus_nt": [None, "GLUT", "glutamate"]}), files.transmitters
    )
    assert read_tables(files, "test").transmitters.counts() == {"": 3, "glutamate": 1}
    feather.write_feather(pa.table({"body": [1, 2, 2], "consensus_nt": ["gaba", "gaba", "ACh"]}), files.transmitters)
    with pytest.raises(FlygoError, match="body 2 two transmitters: gaba and acetylcholine"):
        read_tables(files, "test")


@pytest.mark.parametrize("suffix", [".csv.gz", ".csv", ".parquet"])
def test_codex_downloads_are_read_with_their_own_columns(tmp_path, suffix):
    write_codex_tables(tmp_path, suffix)
    connectome = read_directory(tmp_path)
    cells = connectome.index_of(list(range(LONG_ID, LONG_ID + 5)))
    assert connectome.types.texts(cells) == ["KCg-m", "MBON11", "", "", "L1"]
    assert connectome.sides.texts(cells) == ["L", "R", "M", "", "R"]
    assert connectome.transmitters.texts(cells) == ["acetylcholine", "gaba", "", "histamine", "glutamate"]
    populations = connectome.populations.to_dict()
    assert [populations[name].tolist() for name in ("kenyon", "mbon", "descending", "photoreceptors", "l1")] == [
        [cell] for cell in cells
    ]
    assert connectome.edges_between("kenyon", "mbon").synapses.tolist() == [7]
    assert connectome.positions[cells[0]].tolist() == [69_000, 20_000, 10_000]
    assert connectome.position_estimated[cells].tolist() == [False, True, True, True, True]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("neurons", lambda content: b"", "no table of transmitters"),
        (
            "classification",
            lambda content: content.decode().encode("utf-16"),
            "classification.csv; CSV files must be in UTF-8",
        ),
        ("classification", lambda content: content.replace(b"%d" % LONG_ID, b"7.20576E+17"), "may have been rounded"),
        ("Connections (Filtered)", lambda content: content.replace(b",40,", b",forty,"), r"syn_count.*'forty'"),
        ("Connections (Filtered)", lambda content: content.replace(b",40,", b",1.000,"), "thousands separator"),
        ("Connections (Filtered)", lambda content: content[:-12], "Could not read"),
        ("labels", lambda content: b"pre_root_id,post_root_id,syn_count\n", "has both"),
    ],
)
def test_invalid_codex_table_is_refused_with_its_cause(tmp_path, name, change, message):
    write_codex_tables(tmp_path, ".csv")
    path = tmp_path / f"{name}.csv"
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(FlygoError, match=message):
        read_directory(tmp_path)
