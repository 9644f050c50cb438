"""The files that milviz writes as results, told by how they begin, under whatever name."""

import re
import zipfile
from contextlib import suppress
from typing import IO

PICTURE_KINDS = (".overlay.png", ".geojson")
LEFT_OUT = "answered bags left out"  # a column that any table of a taught run may have
_HEAD = 1024  # bytes
_OF_INSTANCES = b"method,AUC inside positive bags,precision,recall,F1,pooled AUC"
# By their usual name, or its ending.
_TABLES = {
    "predictions.csv": rb"bag,prediction,(score,)?(label,)?top instance,its (positiveness|part)",
    "scores.csv": rb"side,bag,instance,bag label,(part,)?positiveness,(?!sub-concept,weight,)",
    "prototypes.csv": rb"side,bag,instance,bag label,positiveness,sub-concept,weight,",
    "weights.csv": rb"bag,label,weight,density ratio W0",
    "answers.csv": rb"side,bag,instance,is_key,label,keys_of,rejected,simulated,bag_was",
    "metrics.csv": rb"method,metric,value,low,high,minus ",
    "method_scores.csv": rb"bag,label,(Training prototypes only,|[^\n]+,(MIKI[,\r]|Bag size))",
    "instance_scores.csv": rb"bag,instance,(true key,)?(text,)?[^,]+'s positiveness",
    "method_instance_metrics.csv": _OF_INSTANCES + b",",
    "instance_metrics.csv": _OF_INSTANCES,
    "keys.csv": rb"(class,)?keys,instances,feature,separation,mean in them,mean in the rest",
    "classes.csv": rb"class,bags,called,recall,precision,F1,AUC",
    "results.csv": rb"method,[^\n]*(calls unlike|RMS difference from) [^\n]*'s\r?\n",
    "cv_results.csv": rb"method,[^\n]*,(average precision,Brier score|RMSE,rank correlation)\r?\n",
    "settings.csv": rb"part,setting,value\r?\nShift,",
    "means.csv": rb"\w+,seeds,MIKI,",
    "site_results.csv": rb"site,bags,(MIKI|the automatic choice) fails,",
    "sites.csv": rb"site,method,bags,(accuracy,accuracy low|r2,r2 low)",
    "cv.csv": rb"method,measure,mean,low,high,compared with,",
    "cv_folds.csv": rb"method,repeat,fold,bags,(accuracy|r2),",
    "cv_scores.csv": rb"method,repeat,fold,bag,label,score",
    "runs.csv": rb"varied,value,seed,",
}
_OTHERS = {
    "report.html": rb"<!doctype html>.*<title>milviz: ",
    "methods.txt": rb"Methods, by milviz\r?\n",
    ".md": rb"<!-- milviz table -->",
    ".tex": rb"% milviz table",
    ".svg": rb"<!-- milviz figure -->",
    ".pdf": rb"%PDF.*/Title \(milviz figure\)",
    ".png": rb"\x89PNG.*tEXtSoftware\0milviz figure",
    ".overlay.png": rb"\x89PNG.*tEXtSoftware\0milviz",
    ".geojson": rb'{"type": "FeatureCollection", "features": \[(]}$|.*{"positiveness": )',
}
KINDS = (*_TABLES, *_OTHERS)


def result_kind(stream: IO[bytes]) -> str | None:
    """The usual name of such a result, or None for any other file."""
    head = stream.read(_HEAD)
    if head.startswith(b"PK\x03\x04") and head[30:38] == b"run.json":
        with suppress(Exception), zipfile.ZipFile(stream).open("run.json") as manifest:
            return "run.milviz" if b'"milviz run"' in manifest.read(30) else None
    # A table is still ours after a spreadsheet has saved it in its own way.
    header = re.sub(rb'^\xef\xbb\xbf|"', b"", re.sub(rb"[;\t]", b",", head))
    header = header.replace(f",{LEFT_OUT}".encode(), b"")
    for signatures, start in ((_TABLES, header), (_OTHERS, head)):
        for kind, signature in signatures.items():
            if re.match(signature, start, re.DOTALL):
                return kind
    return None
