// A slide under a chart of chart.js, which keeps its clicks, lasso and marks. See zoom.py.
// A camera is the middle of the view, in the slide's pixels, and how many of them a screen's spans.

const SLIDE_TOOLS = `<button data-do="whole">Whole slide</button>
<button data-do="out" aria-label="Zoom out">−</button>
<button data-do="in" aria-label="Zoom in">+</button>
<button data-do="previous" aria-label="Previous hot spot">‹</button><output></output>
<button data-do="next" aria-label="Next hot spot">›</button>
<button data-do="lasso" title="A drag takes patches, and no longer moves the slide">Lasso</button>
<label>Heatmap <input type="range" min="0" max="1" step="0.05"></label>`;
const CLOSEST = 0.25; // beyond it a slide shows nothing more
const NARROW = 420; // pixels; a card has no room for the tools
const MOST_TILES = 300, AT_ONCE = 4;

class SlideView {
  constructor(area) {
    this.area = area;
    this.tiles = new Map(); // by address, the least recently drawn first; null while one loads
    this.failed = new Set();
    this.canvas = Object.assign(document.createElement("canvas"), { className: "milviz-slide" });
    this.tools = Object.assign(document.createElement("div"), { className: "milviz-slide-tools" });
    this.tools.innerHTML = SLIDE_TOOLS;
    area.before(this.tools);
    const actions = {
      whole: () => this.moveTo(this.whole()),
      out: () => this.zoomBy(2),
      in: () => this.zoomBy(0.5),
      previous: () => this.visit(Math.max(this.spot, 0) - 1),
      next: () => this.visit(this.spot + 1),
      lasso: () => Plotly.relayout(this.chart, { dragmode: this.dragWith(!this.hasLasso) }),
    };
    for (const button of this.tools.querySelectorAll("button"))
      button.onclick = () => this.chart && actions[button.dataset.do]();
    this.fade = this.tools.querySelector("input");
    this.fade.oninput = () => this.paint();
    area.onwheel = (event) => this.wheel(event);
  }

  remove() {
    this.chart = this.area.onwheel = null;
    this.canvas.remove();
    this.tools.remove();
  }

  // Before the chart is drawn: it gives up its picture, and the slide shows through.
  prepare(slide, { data, layout }, config) {
    if (slide.opacity !== this.slide?.opacity) this.fade.value = slide.opacity;
    if (slide.tissue !== this.slide?.tissue) this.camera = this.target = this.lastHeat = null;
    if (`${slide.spots}` !== `${this.slide?.spots}` || !this.camera) this.spot = -1;
    Object.assign(this, { slide, chart: null });
    this.failed.clear();
    this.nameSpot();
    this.tools.hidden = this.area.clientWidth < NARROW;
    Object.assign(layout, { images: [], paper_bgcolor: "#0000", dragmode: this.dragWith(this.hasLasso) });
    layout.xaxis.constrain = layout.yaxis.constrain = "range";
    layout.yaxis.scaleanchor = false;
    Object.assign(config, { doubleClick: false, showAxisDragHandles: false, displayModeBar: false, showTips: false });
    // Unseen points take clicks and lassos without being drawn, which keeps a drag quick.
    for (const trace of data.filter((each) => each.marker?.opacity === 0))
      Object.assign(trace, { type: "scatter", marker: { ...trace.marker, maxdisplayed: 1 } });
  }

  dragWith(hasLasso = false) {
    this.tools.querySelector("[data-do=lasso]").ariaPressed = this.hasLasso = hasLasso;
    return hasLasso ? "lasso" : "pan";
  }

  attach(chart) {
    const { xaxis, yaxis } = chart._fullLayout;
    const isNew = !this.camera, wasWhole = isNew || this.camera.span >= this.whole().span;
    Object.assign(this, { chart, width: xaxis._length, height: yaxis._length });
    const place = { left: xaxis._offset, top: yaxis._offset, width: this.width, height: this.height };
    for (const side in place) this.canvas.style[side] = `${place[side]}px`;
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(this.height * devicePixelRatio);
    this.area.prepend(this.canvas);
    if (wasWhole) this.camera = this.target = this.whole();
    // A patch that was selected on another page is what the user has come to see.
    const chosen = isNew && chart.layout.shapes?.find((shape) => shape.name === "selection");
    if (chosen && !this.tools.hidden)
      this.moveTo({ x: (chosen.x0 + chosen.x1) / 2, y: (chosen.y0 + chosen.y1) / 2, span: this.near() });
    const seen = () => {
      const [[left, right], [bottom, top]] = [chart._fullLayout.xaxis.range, chart._fullLayout.yaxis.range];
      const span = Math.max((right - left) / this.width, (bottom - top) / this.height);
      return { x: (left + right) / 2, y: (top + bottom) / 2, span };
    };
    chart.on("plotly_relayouting", () => {
      this.camera = this.target = seen();
      this.paint();
    });
    chart.on("plotly_relayout", (change) => {
      if ("xaxis.range[0]" in change) this.moveTo((this.camera = seen())); // the end of a drag
    });
    this.show();
  }

  whole() {
    const [left, top, right, bottom] = this.slide.bounds;
    const span = Math.max((right - left) / this.width, (bottom - top) / this.height, CLOSEST);
    return { x: (left + right) / 2, y: (top + bottom) / 2, span };
  }

  box({ x, y, span }) {
    const [across, down] = [(span * this.width) / 2, (span * this.height) / 2];
    return [x - across, y - down, x + across, y + down];
  }

  wheel(event) {
    if (!this.camera) return;
    // Over the whole slide the wheel scrolls the page on, but not at the end of a zoom.
    const isZooming = event.timeStamp - this.lastWheel < 500;
    if (event.deltaY > 0 && this.target.span >= this.whole().span && !isZooming) return;
    event.preventDefault();
    this.lastWheel = event.timeStamp;
    const { left, top } = this.canvas.getBoundingClientRect();
    const turn = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1); // lines, or a pinch
    const at = [event.clientX - left - this.width / 2, event.clientY - top - this.height / 2];
    this.zoomBy(2 ** (within(turn, -240, 240) / 200), at);
  }

  // What lies that far from the middle of the view stays where it is.
  zoomBy(factor, [across, down] = [0, 0]) {
    const { x, y, span } = this.target, whole = this.whole();
    const next = within(span * factor, CLOSEST, whole.span), gain = span - next;
    this.moveTo(next < whole.span ? { x: x + across * gain, y: y + down * gain, span: next } : whole);
  }

  // A patch among its neighbours.
  near() {
    return Math.max((3 * this.slide.patch) / this.height, 1);
  }

  // After the first step, the user's own zoom is kept.
  visit(spot) {
    const { spots } = this.slide, near = this.near();
    const span = this.spot >= 0 && this.target.span < 4 * near ? this.target.span : near;
    this.spot = (spot + spots.length) % spots.length;
    this.nameSpot();
    const [x, y] = spots[this.spot];
    this.moveTo({ x, y, span: span < this.whole().span ? span : near });
  }

  nameSpot() {
    const count = this.slide.spots.length;
    const all = count ? `${count} hot spot${count > 1 ? "s" : ""}` : "No hot spot";
    this.tools.querySelector("output").value = this.spot < 0 ? all : `Hot spot ${this.spot + 1} of ${count}`;
    for (const name of ["previous", "next"]) this.tools.querySelector(`[data-do=${name}]`).disabled = !count;
  }

  moveTo({ x, y, span }) {
    const [left, top, right, bottom] = this.slide.bounds;
    span = within(span, CLOSEST, this.whole().span);
    this.target = { x: within(x, left, right), y: within(y, top, bottom), span };
    const isAbrupt = matchMedia("(prefers-reduced-motion)").matches;
    let last = performance.now();
    const step = () => {
      const { camera, target } = this;
      if (!camera) return;
      const rest = isAbrupt ? 0 : Math.exp((last - (last = performance.now())) / 50);
      const [x, y, span] = ["x", "y", "span"].map((key) => (camera[key] - target[key]) * rest);
      const isThere = Math.hypot(x, y, span * this.width) < target.span;
      this.camera = isThere ? target : { x: target.x + x, y: target.y + y, span: target.span + span };
      this.show();
      if (!isThere) this.frame = requestAnimationFrame(step);
    };
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(step);
  }

  show() {
    const [left, top, right, bottom] = this.box(this.camera);
    this.paint();
    if (!this.chart?._fullLayout) return;
    Plotly.relayout(this.chart, { "xaxis.range": [left, right], "yaxis.range": [bottom, top] });
    // A click anywhere in a patch reaches the point in its middle.
    this.chart._fullLayout.hoverdistance = Math.max(20, (0.71 * this.slide.patch) / this.camera.span);
  }

  // The tiles in view, as level, x and y, from the middle outwards.
  inView(camera) {
    const { bounds, tile, top } = this.slide, box = this.box(camera);
    const level = within(Math.floor(Math.log2(camera.span / devicePixelRatio) + 0.2), 0, top);
    const along = (i) => {
      const [first, last] = [Math.max(box[i], bounds[i]), Math.min(box[i + 2], bounds[i + 2] - 1)]
        .map((at) => Math.floor((at - bounds[i]) / (tile << level)));
      return Array.from({ length: last - first + 1 }, (_, n) => first + n);
    };
    const [xs, ys] = [along(0), along(1)];
    const far = ([, x, y]) => Math.hypot(x - (xs[0] + xs.at(-1)) / 2, y - (ys[0] + ys.at(-1)) / 2);
    return xs.flatMap((x) => ys.map((y) => [level, x, y])).sort((a, b) => far(a) - far(b));
  }

  // Only for where the camera is going, and few at once, so that none waits behind a stale one.
  load() {
    const { tissue, heat, top } = this.slide, { tiles, failed } = this;
    const wanted = [[top, 0, 0], ...this.inView(this.target)]
      .flatMap((place) => [tissue, heat].map((layer) => [layer, ...place].join("/")));
    let loading = [...tiles.values()].filter((tile) => !tile).length;
    for (const address of wanted) {
      if (tiles.has(address) || failed.has(address) || loading >= AT_ONCE) continue;
      loading++;
      tiles.set(address, null);
      const image = Object.assign(new Image(), { src: address });
      image.decode()
        .then(() => tiles.set(address, image), () => tiles.delete(address) && failed.add(address))
        .then(() => this.paint());
    }
    for (const address of [...tiles.keys()].slice(0, -MOST_TILES))
      if (!wanted.includes(address)) tiles.delete(address);
    this.canvas.setAttribute("aria-busy", loading > 0);
    if (!loading) this.lastHeat = heat;
    return wanted.some((address) => failed.has(address));
  }

  // Until a tile has come, its part of a coarser one stands in for it, at the very same place.
  drawTile(pen, layers, [level, x, y], view) {
    const { bounds, tile, top } = this.slide, size = tile << level;
    const [left, above, right, below] = [x, y, x + 1, y + 1]
      .map((n, i) => Math.round((bounds[i % 2] + n * size - view.corner[i % 2]) * view.zoom));
    for (let up = 0; level + up <= top; up++)
      for (const layer of layers) {
        const address = [layer, level + up, x >> up, y >> up].join("/"), image = this.tiles.get(address);
        if (!image) continue;
        this.tiles.delete(address);
        this.tiles.set(address, image);
        const part = tile / 2 ** up, from = [x, y].map((n) => (n % 2 ** up) * part);
        return pen.drawImage(image, ...from, part, part, left, above, right - left, below - above);
      }
  }

  drawSlide(pen, places, view) {
    const { bounds: [left, top, right, bottom], tissue, heat } = this.slide, { corner, zoom } = view;
    pen.save();
    pen.beginPath();
    pen.rect((left - corner[0]) * zoom, (top - corner[1]) * zoom, (right - left) * zoom, (bottom - top) * zoom);
    pen.clip();
    pen.imageSmoothingQuality = "high";
    for (const place of places) this.drawTile(pen, [tissue], place, view);
    Object.assign(pen, { globalAlpha: this.fade.value, imageSmoothingEnabled: false });
    for (const place of places) this.drawTile(pen, [heat, this.lastHeat], place, view);
    pen.restore();
  }

  paint() {
    if (!this.camera || !this.canvas.isConnected) return;
    const hasGaps = this.load(), pen = this.canvas.getContext("2d"), box = this.box(this.camera);
    pen.reset();
    this.drawSlide(pen, this.inView(this.camera), { corner: box, zoom: this.canvas.width / (box[2] - box[0]) });
    pen.scale(devicePixelRatio, devicePixelRatio);
    if (this.camera.span < this.whole().span / 1.5) this.drawLocator(pen, box);
    this.drawScale(pen, hasGaps ? " · Part of this view could not be read" : "");
  }

  // The whole slide in a corner, with the view marked on it.
  drawLocator(pen, box) {
    const { bounds, top } = this.slide, size = [bounds[2] - bounds[0], bounds[3] - bounds[1]];
    const zoom = Math.min(this.width / 6 / size[0], this.height / 4 / size[1]);
    const [width, height] = size.map((side) => side * zoom);
    pen.save();
    pen.translate(this.width - width - 6, 6);
    this.drawSlide(pen, [[top, 0, 0]], { corner: bounds, zoom });
    pen.strokeRect(0, 0, width, height);
    const [left, above, right, below] = box.map((at, i) => within(at - bounds[i % 2], 0, size[i % 2]) * zoom);
    Object.assign(pen, { strokeStyle: "#0033E0", lineWidth: 2 });
    pen.strokeRect(left - 1, above - 1, right - left + 2, below - above + 2);
    pen.restore();
  }

  drawScale(pen, remark) {
    const { mpp } = this.slide, unit = this.camera.span * (mpp ?? 1), most = 140 * unit;
    const power = 10 ** Math.floor(Math.log10(most));
    const length = [5, 2, 1].map((n) => n * power).find((each) => each <= most);
    const said = !mpp ? `${length} pixels` : length < 1000 ? `${length} µm` : `${length / 1000} mm`;
    this.canvas.setAttribute("aria-label", `The slide, with a scale bar of ${said}`);
    Object.assign(pen, { font: "13px sans-serif", fillStyle: "#FFFFFFD9" });
    pen.fillRect(6, this.height - 36, Math.max(length / unit, pen.measureText(said + remark).width) + 12, 30);
    pen.fillStyle = "#000";
    pen.fillText(said + remark, 12, this.height - 20);
    pen.fillRect(12, this.height - 15, length / unit, 4);
  }

  // For a saved image: the view as it is now, back in the chart.
  asLayout({ xaxis, yaxis }) {
    const [x, y, right, bottom] = this.box(this.camera), source = this.canvas.toDataURL();
    const place = { x, y, sizex: right - x, sizey: bottom - y, xref: "x", yref: "y" };
    return {
      images: [{ source, ...place, sizing: "stretch", layer: "below" }],
      paper_bgcolor: undefined,
      xaxis: { ...xaxis, constrain: "domain" },
      yaxis: { ...yaxis, constrain: "domain", scaleanchor: "x" },
    };
  }
}

const within = (value, least, most) => Math.min(Math.max(value, least), most);
