"""A seeded random walk over the explorer's controls, which checks the screen after each step.

It finds the pages and their controls by itself, so a new one is walked with no change here.
"""

import io
import json
import random
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

import numpy as np
from PIL import Image
from playwright.sync_api import TimeoutError as Timeout
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.browser import Tab

MOST_WRONG_PIXELS = 5
_PATIENCE = 40_000  # milliseconds, after which the walk cancels the work
_AVOIDED = re.compile("Classic sets|UMAP")  # the one needs the internet, the other a minute
_BAD_WORDS = re.compile(
    r"(?<![\w.,-])(?<![Bb]ag )(?<!of )1 (instance|bag|edge|pair|prototype|row|column|point)s\b"
    r"|p [=<] (0\.000|None)|\b(nan|NaN|inf)\b|(?<!\w)[-−]0\.00\b|(?<!\S)--[a-z]{3}"
)
_CONTROLS = {
    "slider": "[data-testid=stSlider] :is([role=slider], input)",
    "number": "[data-testid=stNumberInputField]",
    "list": ":is([data-testid=stSelectbox], [data-testid=stMultiSelect]) [role=combobox]",
    "text": "[data-testid=stTextInput] input",
    "press": "[data-testid=stButton] button, [data-testid=stButtonGroup] button[data-variant], "
    ":is([data-testid=stCheckbox], [data-testid=stRadio]) label:has(input)",
    "fold": "details:not([open]) > summary, [data-testid=stPopoverButton]",
    "tab": "[role=tab][aria-selected=false]",
    "chart": ".js-plotly-plot",
}
_POPOVER = "[data-testid=stPopoverBody]:visible"
_FIND = """(root, selectors) => Object.entries(selectors).flatMap(([kind, selector]) =>
    [...root.querySelectorAll(selector)].map((element, index) => [kind, index,
        element.layout?.meta.name ?? element.ariaLabel ?? element.innerText.trim(),
        Boolean(element.closest("[data-testid=stSidebar], .st-key-selection")),
        element.checkVisibility() && !element.matches(":disabled, :has(:disabled)")]))"""
_WORDS = """root => [...root.querySelectorAll(
    "[data-testid=stMarkdownContainer], [data-testid=stCaptionContainer], .milviz-title, "
    + ".milviz-how, svg text")].map(element => element.textContent).join("\\n")"""
_IS_NEW = """(chart, figure) => {
    const isNew = chart.compared !== figure;
    chart.compared = figure;
    return isNew;
}"""
_BRING_INTO_VIEW = """chart => {
    chart.scrollIntoView({block: "center", behavior: "instant"});
    return chart.getBoundingClientRect().toJSON();
}"""
# The chart gives way to a first draw of what the server sent, in the same size and theme.
_DRAW_AFRESH = """async (chart, figure) => {
    const {template, width, height} = chart.layout;
    const {data, layout} = JSON.parse(figure);
    const fresh = Object.assign(document.createElement("div"), {className: "fresh"});
    Object.assign(fresh.style, {position: "absolute", zIndex: 1});
    chart.before(fresh);
    chart.style.opacity = 0;
    await Plotly.newPlot(fresh, data, {...layout, template, width, height},
        {displayModeBar: false, plotGlPixelRatio: chart._context.plotGlPixelRatio});
}"""
_PUT_BACK = """() => document.querySelectorAll(".fresh").forEach(fresh => {
    const canvases = [...fresh.querySelectorAll(".gl-canvas:not(.gl-canvas-pick)")];
    if (fresh.nextSibling) fresh.nextSibling.style.opacity = "";
    Plotly.purge(fresh);
    canvases.forEach(c => c.getContext("webgl")?.getExtension("WEBGL_lose_context")?.loseContext());
    fresh.remove();
})"""


class Walk(Tab):
    """A tab that knows the figures that the server sent. It notes its ``faults`` and walks on."""

    def __init__(self, browser, url, seed=0):
        self.random, self.tried, self.n_compared = random.Random(seed), set(), 0
        self.steps, self.faults, self._figures, self._messages = [], {}, {}, {}
        super().__init__(browser, "about:blank", height=900)
        self.page.on("websocket", lambda socket: socket.on("framereceived", self._read))
        self.page.on("pageerror", lambda error: self._fault(f"a script's error: {error.stack}"))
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

    def _fault(self, what):
        self.faults.setdefault(what, f"step {len(self.steps)}, after {self.steps[-6:]}")

    def wrong_pixels(self, name):
        """How many pixels of a chart differ from a fresh draw."""
        chart = self.page.locator(f".st-key-{name} .js-plotly-plot:not(.fresh)").first
        self.page.mouse.move(0, 0)
        main = self.page.get_by_test_id("stMain")
        top = main.evaluate("main => main.scrollTop")
        box = chart.evaluate(_BRING_INTO_VIEW)
        shown = self._screen(box)
        chart.evaluate(_DRAW_AFRESH, self._figures[name])
        differs = np.abs(self._screen(box) - shown).max(axis=2) > 32
        self.page.evaluate(_PUT_BACK)
        # An open popover scrolls away with its button, to where no click can reach it.
        main.evaluate("(main, top) => main.scrollTo({top, behavior: 'instant'})", top)
        self.n_compared += 1
        return int(differs.sum())

    def _screen(self, box):
        clip = {side: box[side] for side in ("x", "y", "width", "height")}
        image = Image.open(io.BytesIO(self.page.screenshot(clip=clip)))
        return np.asarray(image.convert("RGB"), dtype=int)

    def check(self, step):
        """No traceback, no slip of wording, and each chart as a fresh draw of its figure."""
        self.steps.append(step)
        self._finish()
        words = self.page.locator("body").evaluate(_WORDS)
        for line in filter(_BAD_WORDS.search, words.splitlines()):
            self._fault(f"wording: {line}")
        for chart in self.page.locator(".js-plotly-plot:visible").all():
            name = chart.evaluate("chart => chart.layout.meta.name")
            is_new = chart.evaluate(_IS_NEW, str(hash(self._figures[name])))
            if is_new and self.wrong_pixels(name) > MOST_WRONG_PIXELS:
                self._finish()  # a toolbar may still have been fading; a wrong picture stays wrong
                if (count := self.wrong_pixels(name)) > MOST_WRONG_PIXELS:
                    self._fault(f"{count} pixels of {name} differ from a fresh draw")

    def _finish(self):
        for _ in range(10):
            try:
                return self.settle(_PATIENCE)
            except AssertionError as traceback:
                return self._fault(str(traceback))
            except Timeout:
                with suppress(Timeout):  # the work may have just ended
                    stop = self.page.get_by_role("button", name=re.compile("Cancel|Stop"))
                    stop.first.click(timeout=5000)
        raise AssertionError(f"The page never comes to rest after {self.steps[-6:]}")

    def pages(self):
        links = self.page.get_by_test_id("stSidebarNavLink").all_inner_texts()
        return [text.splitlines()[-1] for text in links]

    def tour(self, most_steps=None, pages=None):
        """Pages in a random order. With no limit, every control that has not been tried."""
        for title in self.random.sample(pages := pages or self.pages(), len(pages)):
            for control, element in islice(self._untried(title, most_steps is None), most_steps):
                self.tried.add(control)
                _, kind, name = control
                for action in getattr(self, f"_{kind}")(element):
                    self.check(f"{name}: {action}")

    def load(self, data):
        """A sample by its title, or a file."""
        self.go("Bags")
        if isinstance(data, str):
            self.tab("Samples").press(data)
        else:
            self.tab("Your files").upload("Your bags", data)
        self.page.get_by_test_id("stSidebar").get_by_text("Run MIKI").click()
        self.check(f"run MIKI on {data}")

    def _untried(self, title, tabs_last):
        main, popover = self.page.get_by_test_id("stMain"), self.page.locator(_POPOVER)
        while True:
            if main.locator("h1").inner_text() != title:  # at first, or a button led away
                self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
                self.page.get_by_role("heading", name=title, exact=True).wait_for()
                self.check(f"go to {title}")
            found = self._found(title, popover.first) if popover.count() else []
            if not found:
                self.page.keyboard.press("Escape")
                found = self._found(title, self.page.get_by_test_id("stAppViewContainer"))
            if tabs_last:
                found = [each for each in found if each[0][1] != "tab"] or found
            if not found:
                break
            kinds = Counter(kind for (_, kind, _), _ in found)
            yield self.random.choices(found, [kinds[each[0][1]] ** -0.5 for each in found])[0]
        self.page.keyboard.press("Escape")

    def _found(self, title, root):
        """Controls that every page has count as one, and so do those that differ in a number."""
        found = []
        for kind, at, name, is_shared, is_usable in root.evaluate(_FIND, _CONTROLS):
            is_shared |= "\nFilter\n" in name
            control = "" if is_shared else title, kind, re.sub(r"[\d.,]*\d", "#", name)
            if is_usable and not _AVOIDED.search(name) and control not in self.tried:
                found.append((control, root.locator(_CONTROLS[kind]).nth(at)))
        return found

    def _press(self, control):
        control.click()
        yield "press"
        if (close := self.page.get_by_role("dialog").get_by_label("Close", exact=True)).count():
            close.click()
            yield "close"

    _tab = _fold = _press

    def _same(self, control, role):
        """By its label, which a control that removes itself would take along."""
        label = json.dumps(control.get_attribute("aria-label"), ensure_ascii=False)
        return self.page.get_by_role(role).and_(self.page.locator(f"[aria-label={label}]"))

    def _slider(self, control):
        same = self._same(control, "slider")
        for key in [*self.random.sample(["End", "Home"], 2), "PageUp"]:
            same.first.press(key)
            yield key
            if not same.count():
                return self._fault(f"a slider is gone after {self.steps[-1]}")

    def _number(self, control):
        """Beyond an end, then the ends that the refusal names, and back."""
        same = self._same(control, "spinbutton")
        first, values = control.input_value(), [self.random.choice(["-7", "99999999999"])]
        for value in values:
            same.first.fill(value)
            same.first.press("Enter")
            yield value
            if not same.count():
                return self._fault(f"a number field is gone after {self.steps[-1]}")
            if len(values) == 1:
                refusal = rf"{float(value):.10g} is refused: give (\S+) to (\S+)\.(?!\S)"
                words = self.page.locator("body").evaluate(_WORDS).replace("\u2060", "")
                ends = re.findall(refusal.replace("+1", r"\+1"), words)[-1:]
                ends = [end.replace(",", "") for pair in ends for end in pair]
                values += [*(end for end in ends if end != first), first]

    def _text(self, control):
        same = self._same(control, "textbox")
        for value in ("<b>*é* [a](b) $x$ \\", ""):
            same.first.fill(value)
            same.first.press("Enter")
            yield repr(value)
            if not same.count():
                return

    def _list(self, control):
        same = self._same(control, "combobox")
        for key in self.random.sample(["End", "Home"], 2):
            same.first.click()
            for pressed in ("ArrowDown", key, "Enter"):
                self.page.keyboard.press(pressed)
            if self.page.get_by_role("listbox").count():
                self.page.keyboard.press("Escape")
            yield key
            if not same.count():
                return

    def _chart(self, chart):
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
            if (close := self.page.get_by_role("dialog").get_by_label("Close")).count():
                close.click()
                yield "close the lasso"
        else:
            target = points.nth(self.random.randrange(n)) if (n := points.count()) else chart
            box = target.bounding_box() or chart.bounding_box()
            at = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
            mouse.move(*at, steps=2)
            self.page.wait_for_timeout(150)
            mouse.click(*at, delay=50)
            yield "click"
