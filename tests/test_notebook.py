"""The example notebook, in a real kernel, and its output in a real browser."""

import os
import shutil
from pathlib import Path

import nbformat
import pandas
from harness import BUILD, ROOT, perfloom
from nbclient import NotebookClient


def test_the_notebook_goes_from_profiles_to_csv_surfaces_and_a_model(monkeypatch, show):
    shutil.copytree(ROOT / "examples", "examples")
    Path("probes").symlink_to(ROOT / "probes")
    Path("bin").mkdir()
    for tool in ("mpicc", "mpirun"):
        Path("bin", tool).symlink_to(shutil.which(f"{tool}.openmpi"))
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{BUILD / 'bin'}", prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
    notebook = nbformat.read("examples/ensemble.ipynb", as_version=4)
    NotebookClient(notebook, timeout=180, resources={"metadata": {"path": "examples"}}).execute()

    relax = pandas.read_csv("examples/csv/relax.csv")
    assert relax["steps"].tolist()[:4] == [25, 50, 100, 200]
    predicted = perfloom("predict", "examples/model.json", "--grid", "ranks=1", "--grid", "steps=75").stdout
    assert "\nrelax,1,75," in predicted

    results = [output for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    Path("report.html").write_text("".join(result["data"].get("text/html", "") for result in results))
    page = show(command=None)
    assert page.locator("iframe").count() == 2
    for frame in page.main_frame.child_frames:
        frame.frame_element().scroll_into_view_if_needed()
        frame.locator("section:has(.plot), section:has(.js-plotly-plot)").first.scroll_into_view_if_needed()
        frame.locator(".js-plotly-plot .main-svg").first.wait_for()
        assert "relax" in frame.locator("body").text_content()
