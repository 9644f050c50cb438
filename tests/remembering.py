"""Many tests of pages and commands need the same slow analysis of the same run. Do each once.

`python -m tests.remembering run app.py` is `streamlit run app.py` with the same memory.
"""

import os
import pickle
import runpy
from pathlib import Path
from uuid import uuid4

from joblib import hash as digest

from milviz.analysis import findings

FOLDER_VARIABLE = "MILVIZ_TEST_FINDINGS"  # a folder that this test session alone writes


def remembered(name):
    analyse = findings.ANALYSES[name]

    def once(run, progress):
        path = Path(
            os.environ[FOLDER_VARIABLE], digest([name, repr(findings.inputs_of(run, name))])
        )
        if path.exists():
            return pickle.loads(path.read_bytes())
        found, draft = analyse(run, progress), path.with_name(uuid4().hex)
        draft.write_bytes(pickle.dumps(found))
        draft.replace(path)
        return found

    return once


ANALYSES = {name: remembered(name) for name in ("ablation", "structure", "baselines")}

if __name__ == "__main__":
    findings.ANALYSES.update(ANALYSES)
    runpy.run_module("streamlit", run_name="__main__", alter_sys=True)
