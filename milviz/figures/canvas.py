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
from milviz.figures.speakers import BESIDE, Speakers
from milviz.figures.theme import Trace

Scale = tuple[tuple[float, str], ...]
Paint = Scale | Speakers  # by positiveness, or by class

WIDTH = 720  # of a page of several pictures, or of text, in pixels
LINE, FONT = 19, 13
_MARK = "canvas"
_ZOOM = 2  # a PNG's pixels for each of the screen's
_TAG, _TAGS = 16, "markers+text"
_MARGIN, _BAR, _LEGEND, _INK = 14, 80, 210, "#262730"
_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf", "Helvetica.ttc")


def scale_named(colours: str | None, is_text: bool) -> Scale:
    check_choice("colours", colours := colours or usual_colours(is_text), theme.OVERLAY_SCALES)
    return theme.OVERLAY_SCALES[colours]


def usual_colours(is_text: bool) -> str:
    return "pink" if is_text else "green"


def colours_of(positiveness: Array, scale: Paint = theme.POSITIVENESS_SCALE) -> Array:
    """(..., 3)"""
    if isinstance(scale, Speakers):
        return scale.rgb
    stops = [stop for stop, _ in scale]
    channels = np.array([ImageColor.getrgb(colour) for _, colour in scale]).T
    mixed = [np.interp((positiveness + 1) / 2, stops, channel) for channel in channels]
    return np.stack(mixed, axis=-1).round().astype(np.uint8)


def tints(positiveness: Array, opacity: Any, scale: Paint = theme.POSITIVENESS_SCALE) -> list[str]:
    """As ``#rrggbbaa``."""
    alphas = np.broadcast_to(np.round(255 * opacity), len(positiveness))
    channels = np.column_stack([colours_of(positiveness, scale), alphas]).astype(np.uint8)
    return [f"#{own.tobytes().hex()}" for own in channels]


@dataclass
class Canvas:
    """A box is left, top, right and bottom, with y downwards."""

    scale: Scale = theme.POSITIVENESS_SCALE
    images: list[Trace] = field(default_factory=list)
    shapes: list[Trace] = field(default_factory=list)
    annotations: list[Trace] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)
    layers: Any = None  # see `heat.Layers`
    tags: dict[int, Trace] | None = None  # by class, where colours stand for classes

    def tag(self, speakers: Speakers, centres: Array | None = None, most: int = 1) -> None:
        """List these instances' classes in the legend, and mark the first few of each."""
        self.tags = self.tags or {}
        for place in speakers.present:
            colour = theme.class_style(place)[0]
            is_light = np.dot(ImageColor.getrgb(colour), [0.3, 0.6, 0.1]) > 140
            edge = {"color": "#FFFFFF", "width": 1}
            look = {
                "x": [None],
                "y": [None],
                "mode": _TAGS,
                "name": theme.plain(speakers.entry(place)),
                "text": theme.plain(speakers.tag(place)),
                "textfont": {"color": "#000000" if is_light else "#FFFFFF", "size": 11},
                "marker": {"color": colour, "symbol": "square", "size": _TAG, "line": edge},
                "hoverinfo": "skip",
            }
            trace = self.tags.setdefault(place, look)
            for x, y in [] if centres is None else centres[speakers.places == place][:most]:
                trace["x"].append(x)
                trace["y"].append(y)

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
        layout: Trace = points.positiveness_axis(
            colorscale=self.scale, showscale=self.tags is None
        ) | {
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
        traces = [trace | {"showlegend": False} for trace in (*self.traces, unseen)]
        figure = go.Figure(
            [*traces, *(trace for _, trace in sorted((self.tags or {}).items()))], layout
        )
        figure._layers = self.layers  # Plotly allows no public attribute
        theme.finish(figure, title, how, height=height or max(170, int(box[3] - box[1]) + 18))
        return figure.update_layout(showlegend=True, legend=BESIDE) if self.tags else figure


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
    tags = [trace for trace in figure.data if trace.mode == _TAGS]
    beside, down = _LEGEND if tags else _BAR, max(down, (LINE + 2) * len(tags))
    heading = [(line, 17) for line in _wrapped(layout.title.text, across / 9)]
    for said in layout.title.subtitle.text.split("<br>", 1):  # how to read it, and what made it
        heading += [(line, FONT) for line in _wrapped(said, (across + beside) / 6.6)]
    start = np.array([_MARGIN, 2 * _MARGIN + (LINE + 2) * len(heading)])
    size = np.add(start, [across + beside, down + _MARGIN]) * _ZOOM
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
    for row, trace in enumerate(tags):
        in_legend = corner + np.array([_TAG / 2, _TAG / 2 + (LINE + 2) * row]) * _ZOOM
        write(in_legend + np.array([_TAG, -_TAG / 2]) * _ZOOM, html.unescape(trace.name))
        for centre in (in_legend, *at(np.array(trace.x[1:]), np.array(trace.y[1:]))):
            square = [*(centre - _TAG * _ZOOM / 2), *(centre + _TAG * _ZOOM / 2)]
            pen.rectangle(square, trace.marker.color, "white", _ZOOM)
            tag = html.unescape(trace.text)
            pen.text(tuple(centre), tag, trace.textfont.color, _font(11 * _ZOOM), "mm")
    if layout.coloraxis.showscale:
        _colour_bar(sheet, corner, layout.coloraxis.colorscale)
    stream = io.BytesIO()
    (mark := PngInfo()).add_text("Software", "milviz")  # so that it is never read as a photograph
    sheet.save(stream, "PNG", compress_level=3, pnginfo=mark)
    return stream.getvalue()


def _colour_bar(sheet: Image.Image, corner: Array, scale: Scale) -> None:
    values = np.linspace(1, -1, 150 * _ZOOM)[:, None].repeat(12 * _ZOOM, axis=1)
    sheet.paste(Image.fromarray(colours_of(values, scale)), corner.tolist())
    for tick, offset in (("1", 0), ("0", 68), ("−1", 136)):
        at = corner + np.array([16, offset]) * _ZOOM
        ImageDraw.Draw(sheet).text(tuple(at), tick, _INK, _font(FONT * _ZOOM))
    name = Image.new("RGB", (150 * _ZOOM, LINE * _ZOOM), "white")
    ImageDraw.Draw(name).text((75 * _ZOOM, 0), "Positiveness", _INK, _font(FONT * _ZOOM), "ma")
    sheet.paste(name.rotate(90, expand=True), np.add(corner, [40 * _ZOOM, 0]).tolist())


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
