import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

pytest.register_assert_rewrite("harness")
from harness import Mpi, perfloom  # noqa: E402


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def openmpi(tmp_path_factory):
    return Mpi("openmpi", tmp_path_factory.mktemp("openmpi"))


@pytest.fixture(scope="session")
def mpich(tmp_path_factory):
    return Mpi("mpich", tmp_path_factory.mktemp("mpich"))


@pytest.fixture(params=["openmpi", "mpich"])
def mpi(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium")  # else Playwright's own
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser):
    """Opens the page that a command writes, or with `command=None` report.html as it is.

    The test fails on any console error or request.
    """
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    trouble = []

    def note(message):
        is_advice_on_speed = "GPU stall" in message.text or "willReadFrequently" in message.text
        if message.type in ("error", "warning") and not is_advice_on_speed:
            trouble.append(message.text)

    page.on("console", note)
    page.on("pageerror", lambda error: trouble.append(error.message))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url)
    )

    def open_report(*arguments, command="report"):
        if command:
            perfloom(command, *arguments, "-o", "report.html")
        page.goto("about:blank")
        # The content itself, because a sandboxed Chromium cannot read temporary folders.
        page.set_content(Path("report.html").read_text(errors="replace"))
        return page

    yield open_report
    page.close()
    assert trouble == []
