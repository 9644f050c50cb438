"""A format that milviz does not read is named, with what to do, and never called damaged."""

import pickle
import sqlite3
import struct
import tarfile

import numpy as np
import pytest
import scipy.io
from PIL import Image

from milviz import InputError, read_bags
from tests.io.files import (
    ARRAYS,
    CSV,
    FRAME,
    ROWS,
    assert_known,
    hdf5,
    npy,
    read,
    said,
    saved,
    zipped,
)


def sqlite():
    FRAME.to_sql("bags", database := sqlite3.connect(":memory:"))
    content = database.serialize()
    database.close()
    return content


def tar(stream):
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("bags.csv"))


def picture(form):
    return saved(lambda stream: Image.new("RGB", (8, 8)).save(stream, form))


DICOM = bytes(128) + b"DICM\2\0\0\0UL\4\0" + bytes(200)
SPSS = b"$FL2@(#) SPSS DATA FILE".ljust(64) + struct.pack("<5id", 2, 3, 1, 0, 12, 100) + bytes(99)
NIFTI = struct.pack("<i36x8h14xhh270x4s", 348, 3, 4, 4, 4, 1, 1, 1, 1, 16, 32, b"n+1\0")
WORD = zipped(dict.fromkeys(["[Content_Types].xml", "_rels/.rels", "word/document.xml"], "<a/>"))
BY_CONTENT = {
    "Feather.*Export": saved(FRAME.to_feather),
    "Stata.*Export": saved(lambda stream: FRAME.to_stata(stream, version=118)),
    "SPSS.*Export": SPSS,
    "SQLite.*Export": sqlite(),
    "PDF.*Export": picture("PDF"),
    "Word.*Export": WORD,
    "DICOM.*features": DICOM,
    "NIfTI.*features": NIFTI + bytes(300),
    "tar archive.*Unpack": saved(tar),
    "7-zip.*Unpack": b"7z\xbc\xaf'\x1c\0\4" + bytes(50),
    "old or binary Office": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600),
    "does not read .NetCDF": b"CDF\1" + bytes(40),
    "loom.*h5ad": hdf5(**{"matrix": ROWS, "row_attrs/Gene": [1], "col_attrs/CellID": [1]}),
    "web page": FRAME.to_html(),
    "XML": FRAME.to_xml(parser="etree"),
    "Matrix Market": saved(lambda stream: scipy.io.mmwrite(stream, ROWS)),
    "pickle": pickle.dumps({"bags": [1, 2]}, protocol=0),
    "Git LFS": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n",
    "not text, and in no format": np.arange(300).tobytes(),
}
BY_ENDING = {
    "a.dta": ("Stata", saved(FRAME.to_stata)),
    "a.svs": ("read_slides", picture("TIFF")),
    "a.qptiff": ("slide scanner", picture("TIFF")),
    "a.ods": ("OpenDocument", zipped({"mimetype": "", "content.xml": ""})),
    "a.mat": ("save -v7", saved(lambda stream: scipy.io.savemat(stream, {"x": ROWS}, format="4"))),
    "a.zarr/X/0.0": ("Zarr", np.arange(300).tobytes()),
}


@pytest.mark.parametrize("message", BY_CONTENT)
def test_named_by_content(message):
    with pytest.raises(InputError, match=message):
        read(BY_CONTENT[message])


@pytest.mark.parametrize("name", BY_ENDING)
def test_named_by_ending_even_beside_a_readme(name):
    message, content = BY_ENDING[name]
    with pytest.raises(InputError, match=message):
        read_bags({"README.txt": b"About, this\n", name: content})


def test_a_table_is_read_whatever_its_ending_and_its_neighbours():
    assert_known(read_bags({"bags.xls": CSV.encode("utf-16-le")}))
    papers = {f"{i}.pdf": picture("PDF") for i in range(9)}
    bags = read_bags({"bags.csv": CSV.encode(), "bags.sav": SPSS, **papers})
    assert_known(bags)
    assert said(bags, "'bags.sav'")


def test_scans_beside_their_labels_and_labels_beside_features_are_named():
    scans = {f"s{i}.dcm": DICOM for i in range(4)}
    with pytest.raises(InputError, match=r"s0\.dcm is a DICOM"):
        read_bags({"labels.csv": b"scan,label,age\ns0,1,50\ns1,0,60\ns2,1,55\ns3,0,40\n", **scans})
    features = {f"s{i}.npy": npy(array) for i, array in enumerate(ARRAYS)}
    with pytest.raises(InputError, match=r"labels\.sav is an SPSS"):
        read_bags({"labels.sav": SPSS, **features})


@pytest.mark.parametrize("ending", [".rds", ".RData"])
def test_rs_objects_of_single_cells_get_a_way_to_export_them(ending, tmp_path):
    import rdata

    write, path = rdata.write_rds if ending == ".rds" else rdata.write_rda, tmp_path / f"x{ending}"
    for mark, words in {
        "active.ident": "Seurat object.*writeH5AD",
        "S4Vectors": "Bioconductor object.*writeH5AD",
        "flowCore": "flowSet.*FCS",
    }.items():
        write(path, {"cells": {mark: np.ones(2)}})
        with pytest.raises(InputError, match=words):
            read_bags(path)
