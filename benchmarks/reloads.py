"""The server's memory over twenty reloads in Chromium, with an upload and its result open.

python -m benchmarks.reloads
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

import milviz
from tests.browser import Tab, chromium, serving

N_RELOADS, SHAPE = 20, (200, 40, 300)  # bags, instances, features


def main() -> None:
    arrays, labels = np.random.default_rng(0).normal(size=SHAPE), np.resize([0, 1], SHAPE[0])
    arrays[:, :2, :30] += 2 * labels[:, None, None]
    with TemporaryDirectory() as folder, chromium() as browser, serving() as server:
        path = Path(folder) / "generated.npz"
        milviz.write_bags(milviz.Bags.from_arrays(list(arrays), labels), path)
        tab = Tab(browser, f"{server.url}/bags").settle()
        tab.tab("Your files").upload("Your bags", path)
        tab.page.get_by_test_id("stSidebar").get_by_text("generated").wait_for()
        tab.go("MIKI").press("Run MIKI")
        shown, process = tab.text(), psutil.Process(server.pid)
        for reloads in range(N_RELOADS + 1):
            if reloads:
                tab.page.reload()
                assert tab.settle().text() == shown and path.name in shown
            if reloads % 5 == 0 or reloads == 1:
                print(f"{reloads} reloads: {process.memory_info().rss / 1e6:,.0f} MB", flush=True)


if __name__ == "__main__":
    main()
