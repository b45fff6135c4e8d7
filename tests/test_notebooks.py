"""What nbval does not check: stored results, exercises, and what may be committed."""

import re

import nbformat
import pytest

from dhc_utils import catalogue, results, runner
from dhc_utils.places import DATA

NOTEBOOKS = {path.name[:2]: path for path in catalogue.notebooks()}


def test_stored_results_are_the_ones_that_the_notebooks_compute():
    printed = "".join(path.read_text("utf-8") for path in NOTEBOOKS.values())
    stored = {
        (path.name, results.checksum(path.read_text("utf-8")))
        for path in (DATA / "results").glob("[0-9]*.json")
    }
    assert stored == set(re.findall(r"results/(\w+\.json) \(checksum (\w+)\)", printed))


@pytest.mark.parametrize("number", NOTEBOOKS)
def test_notebooks_are_committed_executed_and_clean(number):
    notebook = nbformat.read(NOTEBOOKS[number], 4)
    assert runner.parameters_of(notebook) and "widgets" not in notebook.metadata
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        assert cell.execution_count
        assert not any(output.get("name") == "stderr" for output in cell.outputs)
        if "shareable=False" in cell.source:
            assert runner.VOLATILE in cell.metadata.tags and not cell.outputs


@pytest.mark.parametrize("number", [f"0{n}" for n in range(1, 10)])
def test_solutions_run(number, tmp_path):
    notebook = runner.load(NOTEBOOKS[number])
    prose = "".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    solutions = re.findall(r"<details>.*?```python\n(.*?)```", prose, re.DOTALL)
    assert 2 <= len(solutions) <= 3
    notebook.cells += map(nbformat.v4.new_code_cell, solutions)
    executed = runner.execute(notebook, number, {}, tmp_path, timeout=900)
    assert executed.cells[-1].execution_count
