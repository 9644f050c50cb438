"""A seeded random walk over the explorer's controls, which checks every picture after each step.

It finds the controls on the page, so a new one is walked with no change here.
"""

import io
import json
import random
import re
from collections import Counter
from contextlib import suppress

import numpy as np
from PIL import Image
from playwright.sync_api import TimeoutError as Timeout
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.browser import Tab

MOST_WRONG_PIXELS = 5
_PATIENCE = 20_000  # milliseconds, after which the walk cancels the work
_AVOIDED = re.compile("Classic sets|UMAP")  # the one needs the internet, the other a minute
_EDGES = ("top", "bottom", "left", "right")
_CONTROLS = {
    "slider": "[data-testid=stSlider] :is([role=slider], input)",
    "number": "[data-testid=stNumberInputField]",
    "list": ":is([data-testid=stSelectbox], [data-testid=stMultiSelect]) [role=combobox]",
    "press": "[role=tab], summary, [data-testid=stButton] button, [data-testid=stButtonGroup] "
    "button[data-variant], :is([data-testid=stCheckbox], [data-testid=stRadio]) label:has(input)",
    "chart": ".js-plotly-plot",
}
_FIND = """(root, selectors) => Object.entries(selectors).flatMap(([kind, selector]) =>
    [...root.querySelectorAll(selector)].map((element, index) => [kind, index,
        element.layout?.meta.name ?? element.ariaLabel ?? element.innerText.trim(),
        element.checkVisibility() && !element.matches(":disabled, :has(:disabled)")]))"""
_BOXES = """() => [...document.querySelectorAll(".js-plotly-plot")]
    .filter(chart => chart.checkVisibility())
    .map(chart => [chart.layout.meta.name, chart.getBoundingClientRect().toJSON()])"""
# Each chart gives way to a first draw of what the server sent, in the same size and theme.
_DRAW_AFRESH = """async figures => {
    for (const chart of [...document.querySelectorAll(".js-plotly-plot")]) {
        if (!chart.checkVisibility()) continue;
        const {template, width, height, meta} = chart.layout;
        const {data, layout} = JSON.parse(figures[meta.name]);
        const fresh = Object.assign(document.createElement("div"), {className: "fresh"});
        chart.before(fresh);
        chart.style.display = "none";
        await Plotly.newPlot(fresh, data, {...layout, template, width, height},
            {displayModeBar: false, plotGlPixelRatio: chart._context.plotGlPixelRatio});
    }
}"""
_PUT_BACK = """() => document.querySelectorAll(".fresh").forEach(fresh => {
    const canvases = [...fresh.querySelectorAll(".gl-canvas:not(.gl-canvas-pick)")];
    fresh.nextSibling.style.display = "";
    Plotly.purge(fresh);
    canvases.forEach(c => c.getContext("webgl")?.getExtension("WEBGL_lose_context")?.loseContext());
    fresh.remove();
})"""


class Walk(Tab):
    """A tab tall enough for a whole page, which knows the figures that the server sent."""

    def __init__(self, browser, url, seed=0, files=()):
        self.random, self.files = random.Random(seed), list(files)
        self.steps, self.tried, self.n_compared = [], Counter(), 0
        self._figures, self._messages = {}, {}
        super().__init__(browser, "about:blank", height=1700)
        self.page.on("websocket", lambda socket: socket.on("framereceived", self._read))
        self.page.on("pageerror", lambda error: self.steps.append(f"SCRIPT ERROR {error.stack}"))
        self.page.goto(url)
        self.check("open")

    def _read(self, frame):
        message = ForwardMsg.FromString(frame)
        message = self._messages.setdefault(message.ref_hash or message.hash, message)
        element = message.delta.new_element
        figure = json.loads(element.plotly_chart.spec or element.bidi_component.bytes or "{}")
        figure = figure.get("figure", figure)
        if meta := figure.get("layout", {}).get("meta"):
            self._figures[meta["name"]] = json.dumps(figure)

    def wrong_pixels(self):
        """For each chart, the pixels in which it differs from a fresh draw."""
        self.page.mouse.move(0, 0)
        if not (boxes := self.page.evaluate(_BOXES)):
            return {}
        shown = self._screen()
        self.page.evaluate(_DRAW_AFRESH, {name: self._figures[name] for name, _ in boxes})
        differs = np.abs(self._screen() - shown).max(axis=2) > 32
        self.page.evaluate(_PUT_BACK)
        self.n_compared += len(boxes)
        spans = {name: [max(0, round(box[edge])) for edge in _EDGES] for name, box in boxes}
        return {name: int(differs[a:b, c:d].sum()) for name, (a, b, c, d) in spans.items()}

    def _screen(self):
        return np.asarray(Image.open(io.BytesIO(self.page.screenshot())).convert("RGB"), dtype=int)

    def check(self, step):
        self.steps.append(step)
        try:
            for _ in range(2):  # a toolbar may still be fading; a wrong picture stays wrong
                self._finish()
                wrong = {
                    name: n for name, n in self.wrong_pixels().items() if n > MOST_WRONG_PIXELS
                }
                if not wrong:
                    break
            assert not wrong, f"pixels that differ from a fresh draw: {wrong}"
            assert not any(step.startswith("SCRIPT ERROR") for step in self.steps)
        except AssertionError as error:
            raise AssertionError("\n".join([str(error), "After:", *self.steps])) from None

    def _finish(self):
        for _ in range(10):
            with suppress(Timeout):
                return self.settle(_PATIENCE)
            with suppress(Timeout):  # the work may have just ended
                self.page.get_by_role("button", name=re.compile("Cancel|Stop")).first.click(
                    timeout=2000
                )
        raise AssertionError("the page never comes to rest")

    def tour(self, steps_a_page):
        """Other data, and then every page in a random order."""
        self.change_data()
        links = self.page.get_by_test_id("stSidebarNavLink")
        for index in self.random.sample(range(links.count()), links.count()):
            title = links.nth(index).inner_text().splitlines()[-1]
            links.nth(index).click()
            self.page.get_by_role("heading", name=title, exact=True).wait_for()
            self.check(f"go to {title}")
            for _ in range(steps_a_page):
                self.step()

    def change_data(self):
        self.go("Bags")
        if self.files and self.random.random() < 0.5:
            self.tab("Your files").upload("Your bags", path := self.random.choice(self.files))
            self.check(f"upload {path.name}")
        else:
            samples = self.tab("Samples").page.get_by_role("tabpanel").get_by_role("radio")
            sample = samples.nth(self.random.randrange(samples.count()))
            sample.click()
            self.check(f"choose {sample.inner_text()}")
        self.page.get_by_test_id("stSidebar").get_by_text("Run MIKI").click()
        self.check("Run MIKI")

    def step(self):
        """One of the controls that were tried least."""
        main = self.page.get_by_test_id("stMain")
        title = main.locator("h1").inner_text()
        found = [
            ((title, kind, name), index)
            for kind, index, name, is_usable in main.evaluate(_FIND, _CONTROLS)
            if is_usable and not _AVOIDED.search(name)
        ]
        if not found:
            return
        kinds = Counter(control[1] for control, _ in found)
        weights = [0.1 ** self.tried[control] / kinds[control[1]] ** 0.5 for control, _ in found]
        ((control, index),) = self.random.choices(found, weights)
        self.tried[control] += 1
        _, kind, name = control
        for action in getattr(self, f"_{kind}")(main.locator(_CONTROLS[kind]).nth(index), name):
            self.check(f"{name}: {action}")

    def _press(self, control, name):
        control.click()
        yield "press"

    def _slider(self, control, name):
        for key in [*self.random.sample(["End", "Home"], 2), "PageUp"]:
            control.press(key)
            yield key

    def _number(self, control, name):
        """Beyond an end, and then the ends that the refusal names."""
        field = self.page.get_by_label(name, exact=True).and_(self.page.locator("input")).first
        values = [self.random.choice(["-7", "99999999999"])]
        for value in values:
            field.fill(value)
            field.press("Enter")
            yield value
            if len(values) == 1:
                ends = re.findall(r"refused: give (\S+) to (\S+)\.(?!\S)", self.text())
                values += [end.replace(",", "") for end in reversed(ends[-1])] if ends else []

    def _list(self, control, name):
        control.click()
        key = self.random.choice(["End", "Home", "ArrowDown"])
        for pressed in ("ArrowDown", key, "Enter", "Escape"):
            self.page.keyboard.press(pressed)
        yield key

    def _chart(self, chart, name):
        """A click on a point, or else a drag, where that draws a lasso."""
        chart.scroll_into_view_if_needed()
        points, mouse = chart.locator(".point"), self.page.mouse
        if chart.evaluate("c => c.layout.dragmode") == "lasso" and self.random.random() < 0.5:
            box = chart.locator(".nsewdrag").first.bounding_box()
            mouse.move(box["x"] + 5, box["y"] + 5)
            mouse.down()
            for across, down in ((0.9, 0.1), (self.random.random(), 0.95), (0.05, 0.6)):
                mouse.move(
                    box["x"] + across * box["width"], box["y"] + down * box["height"], steps=3
                )
            mouse.up()
            yield "lasso"
            if self.page.get_by_role("dialog").count():
                self.page.get_by_role("dialog").get_by_label("Close").click()
                yield "close the lasso"
        else:
            target = points.nth(self.random.randrange(n)) if (n := points.count()) else chart
            box = target.bounding_box() or chart.bounding_box()
            at = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
            mouse.move(*at, steps=2)
            self.page.wait_for_timeout(150)
            mouse.click(*at, delay=50)
            yield "click"
