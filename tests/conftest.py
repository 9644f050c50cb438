import os
import re
import sys
from pathlib import Path

import pytest

from tests.browser import CHROMIUM, Tab, chromium, serving, streamlit_run

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
MAIN = sys.modules["__main__"]
# Each core has a worker already, and idle BLAS threads spin. NumPy is not yet imported.
os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not os.environ.get("MILVIZ_SLOW"):
        pytest.skip("slow: set MILVIZ_SLOW=1")


@pytest.fixture(autouse=True)
def real_main_module():
    """AppTest leaves the app's script as `__main__`, and spawned processes would run it."""
    sys.modules["__main__"] = MAIN


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    """Servers inherit them, so no test touches the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MILVIZ_WORKSPACE", str(tmp_path_factory.mktemp("workspace")))
        patch.setenv("MILVIZ_FEATURE_CACHE", str(tmp_path_factory.mktemp("features")))
        patch.setenv("BROWSER_PATH", "absent")  # or each command would start one for its figures
        base = tmp_path_factory.getbasetemp()
        of_all_workers = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "findings"
        of_all_workers.mkdir(exist_ok=True)
        patch.setenv("MILVIZ_TEST_FINDINGS", str(of_all_workers))
        yield


@pytest.fixture(scope="module", autouse=True)
def slow_analyses_once(request):
    """Tests of the analyses themselves, and pinned results, always compute them."""
    from milviz.analysis import findings
    from tests import remembering

    with pytest.MonkeyPatch.context() as patch:
        if request.path.parent.name in ("ui", "cli") or request.path.stem == "test_project":
            for name, analysis in remembering.ANALYSES.items():
                patch.setitem(findings.ANALYSES, name, analysis)
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which is not part of the repository."""
    if not (SHARED_DATA / "manifest.json").exists():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def plane_run():
    """Shared between tests, so none may change it."""
    import milviz

    return milviz.fit_run("plane")


@pytest.fixture(scope="session")
def browser():
    if CHROMIUM is None:
        assert not os.environ.get("CI"), "CI must have Chromium"
        pytest.skip("no Chromium on PATH, nor in MILVIZ_CHROMIUM")
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def server(browser):
    def command(port):
        python, _, _, *words = streamlit_run("app.py", port)
        return [python, "-m", "tests.remembering", *words]

    with serving(command) as started:
        yield started


@pytest.fixture
def new_tab(browser, server):
    tabs = []

    def opened(path=""):
        tabs.append(Tab(browser, server.url + path))
        return tabs[-1].settle()

    yield opened
    for tab in tabs:
        tab.page.context.close()
        assert [
            url for url in tab.requests if not url.startswith((server.url, "blob:", "data:"))
        ] == []
    assert not re.search("warning|traceback|error", server.output(), re.IGNORECASE), server.output()
