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
    for place, section in enumerate(("Regions", "The fit")):
        frame = page.frame_locator("iframe").nth(place)
        frame.locator("nav").get_by_text(section).click()
        frame.locator(".gl-container canvas").first.wait_for()
        assert "relax" in frame.locator("main").text_content()
