"""Small slides, whose tissue is known by how they were painted."""

import json

import numpy as np

from milviz.io.pyramid import write_pyramid

SIZE, GLASS, PINK, PURPLE = (1280, 768), (242, 242, 244), (230, 160, 200), (110, 50, 150)
TISSUE, LESION = (256, 256, 768, 512), (512, 256, 640, 384)
CORNERS = [[x, y] for y in (256, 384) for x in (256, 384, 512, 640)]  # of patches of 128 pixels


def painted(*boxes, ground=GLASS):
    """Each is a colour and a box, and lies over those before it."""

    def paint(xs, ys):
        pixels = np.full((ys.size, xs.size, 3), ground, np.uint8)
        for colour, (left, top, right, bottom) in boxes:
            pixels[(xs >= left) & (xs < right) & (ys >= top) & (ys < bottom)] = colour
        return pixels

    return paint


def write_slide(path, has_lesion=False, mpp=0.5, tissue=PINK, compression="zlib"):
    path.parent.mkdir(parents=True, exist_ok=True)
    boxes = [(tissue, TISSUE), *[(PURPLE, LESION)] * has_lesion]
    write_pyramid(path, SIZE, painted(*boxes), mpp, compression)
    return path


def write_study(folder, each=2, mpp=0.5):
    for i in range(each):
        write_slide(folder / "normal" / f"n{i}.tiff", False, mpp, np.add(PINK, 3 * i))
        write_slide(folder / "tumor" / f"t{i}.tiff", True, mpp, np.add(PINK, 3 * i + 1))
    return folder


def ring(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]


def shape(coordinates, name="Tumor", kind="Polygon", **properties):
    about = {"objectType": "annotation"} | ({"classification": {"name": name}} if name else {})
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": about | properties}


def annotate(path, *shapes):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"type": "FeatureCollection", "features": shapes}))
