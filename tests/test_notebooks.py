"""Each notebook runs from its first cell to its figures, and its results have the expected direction."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK_DIRECTORY = Path(__file__).parents[1] / "notebooks"
ASSERTIONS = {
    "looming": """
assert curve["mean"].is_monotonic_increasing and curve["mean"][0] == 0 and curve["mean"][150] > 50, curve
assert set(effects.index[:2]) == set(DETECTORS) and effects.iloc[0] < 0.7, effects
""",
    "conditioning": """
assert depression["paired"] > max(0.2, 1.5 * depression["unpaired"]), depression
assert weight_change["MBON11"] < 5 * weight_change.median() <= 0, weight_change
""",
    "learning-rule": """
assert curve[-0.5] > 1.1 and curve[0.5] < 0.9 and abs(curve[2.0] - 1) < 0.15, curve
""",
}


def test_every_notebook_has_assertions():
    assert {path.stem for path in NOTEBOOK_DIRECTORY.glob("*.ipynb")} == set(ASSERTIONS)


@pytest.mark.slow
@pytest.mark.parametrize("name", ASSERTIONS)
def test_notebook_runs_on_the_stand_in(stand_in, name):
    notebook = nbformat.read(NOTEBOOK_DIRECTORY / f"{name}.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(ASSERTIONS[name]))
    notebook.cells[1].source = notebook.cells[1].source.replace("None", repr(stand_in.name), 1)
    NotebookClient(notebook).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", ()) for output in outputs)
