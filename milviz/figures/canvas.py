"""Figures made of pictures, boxes, lines and text, which can be saved as PNG with no browser."""

import base64
import html
import io
import textwrap
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import plotly.graph_objects as go
from PIL import Image, ImageColor, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_choice
from milviz.figures import points, theme
from milviz.figures.theme import Trace

Scale = tuple[tuple[float, str], ...]

WIDTH = 720  # of a page of several pictures, or of text, in pixels
LINE, FONT = 19, 13
_MARK = "canvas"
_ZOOM = 2  # a PNG's pixels for each of the screen's
_MARGIN, _BAR, _INK = 14, 80, "#262730"
_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf", "Helvetica.ttc")


def scale_named(colours: str | None, is_text: bool) -> Scale:
    check_choice("colours", colours := colours or usual_colours(is_text), theme.OVERLAY_SCALES)
    return theme.OVERLAY_SCALES[colours]


def usual_colours(is_text: bool) -> str:
    return "pink" if is_text else "green"


def colours_of(positiveness: Array, scale: Scale = theme.POSITIVENESS_SCALE) -> Array:
    """(..., 3)"""
    stops = [stop for stop, _ in scale]
    channels = np.array([ImageColor.getrgb(colour) for _, colour in scale]).T
    mixed = [np.interp((positiveness + 1) / 2, stops, channel) for channel in channels]
    return np.stack(mixed, axis=-1).round().astype(np.uint8)


def tint(positiveness: float, opacity: float, scale: Scale = theme.POSITIVENESS_SCALE) -> str:
    return "#{:02x}{:02x}{:02x}{:02x}".format(
        *colours_of(np.array(positiveness), scale), round(255 * opacity)
    )


@dataclass
class Canvas:
    """A box is left, top, right and bottom, with y downwards."""

    scale: Scale = theme.POSITIVENESS_SCALE
    images: list[Trace] = field(default_factory=list)
    shapes: list[Trace] = field(default_factory=list)
    annotations: list[Trace] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)
    layers: Any = None  # see `heat.Layers`

    def picture(self, image: Image.Image, box: Any) -> None:
        form, stream = "png" if image.mode == "RGBA" else "jpeg", io.BytesIO()
        image.save(stream, form, quality=90, subsampling=0)
        source = f"data:image/{form};base64,{base64.b64encode(stream.getvalue()).decode()}"
        place = {"x": box[0], "y": box[1], "sizex": box[2] - box[0], "sizey": box[3] - box[1]}
        look = {"xref": "x", "yref": "y", "sizing": "stretch", "layer": "below"}
        self.images.append({"source": source} | place | look)

    def box(self, box: Any, fill: str) -> None:
        """``fill`` is ``#rrggbbaa``."""
        place = {"x0": box[0], "y0": box[1], "x1": box[2], "y1": box[3], "line": {"width": 0}}
        look = {"fillcolor": fill[:7], "opacity": int(fill[7:], 16) / 255, "layer": "below"}
        self.shapes.append({"type": "rect"} | place | look)

    def lines(self, paths: Any, colour: str, width: float, opacity: float = 1) -> None:
        """Each path is (points, 2)."""
        if len(paths):
            x, y = np.vstack([np.vstack([path, [np.nan] * 2]) for path in paths]).astype("f4").T
            look = {"line": {"color": colour, "width": width}, "opacity": opacity}
            self.traces.append({"x": x, "y": y, "mode": "lines", "hoverinfo": "skip"} | look)

    def text(self, x: float, y: float, lines: list[str], colour: str | None = None) -> None:
        """Plain lines, from their top left corner."""
        place = {"x": x, "y": y, "xanchor": "left", "yanchor": "top", "align": "left"}
        look = {"font": {"size": FONT, "color": colour}, "showarrow": False, "borderpad": 0}
        self.annotations.append({"text": "<br>".join(theme.plain_list(lines))} | place | look)

    def figure(
        self, box: Any, title: str, how: str, *, height: int | None = None, is_text: bool = False
    ) -> go.Figure:
        """Pictures keep their shape at any width. Text keeps its line spacing."""
        axis = {"visible": False, "constrain": "domain", "fixedrange": is_text}
        key = {"color": [0], "coloraxis": "coloraxis", "opacity": 0}  # or no colour bar is drawn
        layout: Trace = points.positiveness_axis(colorscale=self.scale) | {
            "xaxis": axis | {"range": [box[0], box[2]], "constraintoward": "left"},
            "yaxis": axis | {"range": [box[3], box[1]], "constraintoward": "top"},
            "images": self.images,
            "shapes": self.shapes,
            "annotations": self.annotations,
            "showlegend": False,
            "plot_bgcolor": "rgba(0, 0, 0, 0)",
            "meta": _MARK,
        }
        layout["yaxis"]["scaleanchor"] = None if is_text else "x"
        layout["coloraxis"]["colorbar"] |= {
            "lenmode": "pixels",
            "len": 150,
            "y": 1,
            "yanchor": "top",
        }
        unseen = points.unnamed(np.array([box[:2]]), "", **key)
        figure = go.Figure([*self.traces, unseen], layout)
        figure._layers = self.layers  # Plotly allows no public attribute
        return theme.finish(
            figure, title, how, height=height or max(170, int(box[3] - box[1]) + 18)
        )


def layers_of(figure: go.Figure) -> Any:
    return getattr(figure, "_layers", None)


def overlay_png(figure: go.Figure) -> bytes:
    """An overlay, a highlighted document or a gallery of either as PNG, drawn with no browser."""
    layout = figure.layout
    if layout.meta != _MARK:
        raise InputError("Only overlays and their galleries can be drawn without a browser.")
    (left, right), (bottom, top) = layout.xaxis.range, layout.yaxis.range
    scale = WIDTH / max(right - left, 0 if layout.annotations else bottom - top)
    across, down = max(420, (right - left) * scale), max(160, (bottom - top) * scale)
    heading = [(line, 17) for line in _wrapped(layout.title.text, across / 9)]
    for said in layout.title.subtitle.text.split("<br>", 1):  # how to read it, and what made it
        heading += [(line, FONT) for line in _wrapped(said, (across + _BAR) / 6.6)]
    start = np.array([_MARGIN, 2 * _MARGIN + (LINE + 2) * len(heading)])
    size = np.add(start, [across + _BAR, down + _MARGIN]) * _ZOOM
    sheet = Image.new("RGB", size.astype(int).tolist(), "white")
    pen = ImageDraw.Draw(sheet, "RGBA")

    def at(x: Any, y: Any) -> Array:
        return ((np.column_stack([x, y]) - [left, top]) * scale + start) * _ZOOM

    def write(corner: Array, text: str, size: int = FONT, colour: str | None = None) -> None:
        pen.text(tuple(corner), text, colour or _INK, _font(size * _ZOOM))

    for row, (line, points_high) in enumerate(heading):
        write(np.array([_MARGIN, _MARGIN + (LINE + 4) * row]) * _ZOOM, line, points_high)
    for placed in layout.images:
        ends = at([placed.x, placed.x + placed.sizex], [placed.y, placed.y + placed.sizey])
        corner, far = ends.round().astype(int)
        stream = io.BytesIO(base64.b64decode(placed.source.partition(",")[2]))
        image = Image.open(stream).convert("RGBA").resize(np.maximum(1, far - corner).tolist())
        sheet.paste(image, corner.tolist(), image)
    for shape in (shape for shape in layout.shapes if shape.name != theme.SELECTION):
        ends = at([shape.x0, shape.x1], [shape.y0, shape.y1]).ravel()
        pen.rectangle(ends.tolist(), _rgba(shape.fillcolor, shape.opacity))
    for trace in (trace for trace in figure.data if trace.mode == "lines"):
        path, colour = at(trace.x, trace.y), _rgba(trace.line.color, trace.opacity)
        for part in np.split(path, np.flatnonzero(np.isnan(path[:, 0])) + 1)[:-1]:
            pen.line(part[:-1].ravel().tolist(), colour, round(trace.line.width * _ZOOM), "curve")
    for note in layout.annotations:
        for row, line in enumerate(note.text.split("<br>")):
            corner = at(note.x, note.y)[0] + [0, row * (LINE - 2) * _ZOOM]
            write(corner, html.unescape(line), colour=note.font.color)
    corner = (np.add(start, [across + _MARGIN, 0]) * _ZOOM).astype(int)
    values = np.linspace(1, -1, 150 * _ZOOM)[:, None].repeat(12 * _ZOOM, axis=1)
    bar = colours_of(values, layout.coloraxis.colorscale)
    sheet.paste(Image.fromarray(bar), corner.tolist())
    for tick, offset in (("1", 0), ("0", 68), ("−1", 136)):
        write(corner + np.array([16, offset]) * _ZOOM, tick)
    name = Image.new("RGB", (150 * _ZOOM, LINE * _ZOOM), "white")
    ImageDraw.Draw(name).text((75 * _ZOOM, 0), "Positiveness", _INK, _font(FONT * _ZOOM), "ma")
    sheet.paste(name.rotate(90, expand=True), np.add(corner, [40 * _ZOOM, 0]).tolist())
    stream = io.BytesIO()
    (mark := PngInfo()).add_text("Software", "milviz")  # so that it is never read as a photograph
    sheet.save(stream, "PNG", compress_level=3, pnginfo=mark)
    return stream.getvalue()


def _wrapped(escaped: str | None, width: float) -> list[str]:
    return textwrap.wrap(html.unescape((escaped or "").replace("<br>", " ")), int(width))


def _rgba(colour: str, opacity: float) -> tuple[int, ...]:
    return (*ImageColor.getrgb(colour), round(255 * opacity))


@cache
def _font(size: int) -> Any:
    """Pillow's own font has few letters beyond ASCII, so it comes last."""
    for name in _FONTS:
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)
