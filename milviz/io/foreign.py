"""Formats that milviz does not read: what each is called, and what to do with it."""

import re
from functools import cache

import chardet
from pure_magic_rs import MagicDb

from milviz.io.slide import SUFFIXES

HEAD_BYTES = 4096
_EXPORT = "Export the table as CSV, .xlsx or Parquet"
_ARRAYS = "Save the arrays as .npy, .npz or HDF5"
_ENCODE = "Give milviz a file of features for each, or PNG or TIFF images of their parts"
PICKLE = f"a Python pickle, which can run code and is never loaded. {_ARRAYS}"
# Its endings, how libmagic's description of it begins, and what the user is told.
_FORMATS = (
    ("pkl|pickle|pth?|joblib", "", PICKLE),
    (
        "|".join(ending[1:] for ending in SUFFIXES),
        "",
        "a slide scanner's own file. Read slides on their own, with read_slides or milviz run",
    ),
    (
        "isyntax|vsi|qptiff|czi|nd2|lif",
        "",
        "a slide scanner's or a microscope's own file, which milviz does not read. Convert it "
        "to a tiled TIFF pyramid, or give milviz a file of features for each",
    ),
    ("dcm", "DICOM", f"a DICOM scan. {_ENCODE}"),
    ("nii", "NIfTI", f"a NIfTI scan. {_ENCODE}"),
    ("z?sav|por", "SPSS", f"an SPSS file. {_EXPORT}"),
    ("dta", "Stata", f"a Stata file. {_EXPORT}"),
    ("sas7bdat|xpt", "SAS", f"a SAS file. {_EXPORT}"),
    ("sqlite3?", "SQLite", f"an SQLite database. {_EXPORT}"),
    ("feather|arrow", "Apache Arrow", f"a Feather (Arrow) file. {_EXPORT}"),
    ("ods", "OpenDocument Spread", f"an OpenDocument spreadsheet. {_EXPORT}"),
    ("pdf", "PDF", f"a PDF. {_EXPORT}, or a document as plain text"),
    ("docx?", "Microsoft Word", f"a Word document. {_EXPORT}, or a document as plain text"),
    (
        "xls[xb]?",
        "Composite Document|OLE 2|CDFV2",
        f"an old or binary Office file, or one with a password. {_EXPORT}, without a password",
    ),
    (
        "7z|rar|tar|zst",
        r"7-zip|RAR|.*tar archive|Zstandard|LZ4",
        "an archive ({}). Unpack it first",
    ),
    (r"zarr[/\\].*", "", f"part of a Zarr store. {_ARRAYS}, or AnnData as .h5ad"),
    ("mat", "", "no MATLAB file of version 5 or later. Save it again with save -v7"),
    (
        "jld2?",
        "Julia",
        "a Julia JLD file. In Julia, write a table with an instance a row by CSV.write, "
        "or the matrix, the bag ids and the labels by HDF5.h5write",
    ),
)
_ENDINGS = re.compile("|".join(rf".*\.({endings})" for endings, _, _ in _FORMATS), re.IGNORECASE)
_JULIA = (b"HDF5-based Julia", b"Julia data file")
# Texts that would otherwise be cut into columns. libmagic sees HTML in any table that quotes some.
_TEXTS = {
    r"(?i)\s*<(!doctype html|html|table)": f"a web page. {_EXPORT}",
    r"\s*<\?xml": f"an XML file. {_EXPORT}",
    r"\{\\rtf": f"a rich text document. {_EXPORT}",
    r"(?s).{0,300}SPSS PORT FILE": f"an SPSS file. {_EXPORT}",
    r"\(+[dl]p[01]\n|c(copy_reg|numpy.*)\n_recon": PICKLE,
    "%%MatrixMarket": f"a Matrix Market file. {_ARRAYS}, with a bag id for each row",
    "version https://git-lfs": "only a pointer to a file in Git LFS. Fetch that with git lfs pull",
}
# R's objects of single cells, by the name of a slot or a package that they hold.
_R_OBJECTS = {
    b"active.ident": "a Seurat object. In R, export it as AnnData: "
    'zellkonverter::writeH5AD(Seurat::as.SingleCellExperiment(x), "cells.h5ad")',
    b"flowCore": "a Bioconductor flowSet or flowFrame. In R, export it as FCS files: "
    'flowCore::write.flowSet(x, "folder"), or write.FCS for one frame',
    b"S4Vectors": "a Bioconductor object. In R, export a SingleCellExperiment as AnnData: "
    'zellkonverter::writeH5AD(x, "cells.h5ad"). Any other, as a table by write.csv',
    b"Biobase": "a Bioconductor object. In R, export it as a table with an instance a row: "
    'write.csv(cbind(pData(x), t(exprs(x))), "cells.csv")',
}
_database = cache(MagicDb)


def has_foreign_ending(path: str) -> bool:
    return bool(_ENDINGS.fullmatch(path))


def is_foreign(path: str, head: bytes) -> bool:
    """Whether a file without a signature that milviz reads is in a known format, and not text."""
    if head.startswith((b"%PDF-", *_JULIA)):
        return True
    is_binary = b"\0" in head and chardet.detect(head)["encoding"] is None
    return is_binary and (has_foreign_ending(path) or _described(head) != "data")


def advice(path: str, head: bytes) -> str:
    """What such a file is and what to do, to follow "it is". Its content outranks its name."""
    described = "Julia" if head.startswith(_JULIA) else _described(head)
    found = [said for _, start, said in _FORMATS if start and re.match(start, described)]
    found += [said for end, _, said in _FORMATS if re.fullmatch(rf"(?i).*\.({end})", path)]
    found.append(f"in a format that milviz does not read ({{}}). {_EXPORT}. {_ARRAYS}")
    return found[0].format(described)


def advice_on_text(head: bytes) -> str | None:
    """The same for a text that is no table."""
    start = head[:400].decode("latin-1")
    return next((said for pattern, said in _TEXTS.items() if re.match(pattern, start)), None)


def advice_on_r(data: bytes) -> str | None:
    """The same for R's own format, where a name follows its length. Parsing would take minutes."""
    found = (name for name in _R_OBJECTS if len(name).to_bytes(4, "big") + name in data)
    return next(map(_R_OBJECTS.get, found), None)


def _described(head: bytes) -> str:
    return re.split(r"[,:(]", _database().best_magic_buffer(head).message)[0].strip()[:60]
