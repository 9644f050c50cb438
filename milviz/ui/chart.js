// A Plotly chart that reports clicks and lassos, and saves itself. See charts.py.
// Each picture is built from nothing: `Plotly.react` leaves parts of the last one on screen.

export default function ({ data, parentElement, setTriggerValue }) {
  const frame = parentElement.querySelector(".milviz-chart");
  frame.view ??= new View(frame);
  Object.assign(frame.view, { text: new TextDecoder().decode(data), send: setTriggerValue });
  frame.view.draw();
  return () => frame.view.close();
}

class View {
  constructor(frame) {
    this.area = frame.querySelector(".milviz-plot");
    this.resizes = new ResizeObserver(() => this.draw());
    this.resizes.observe(this.area);
    for (const button of frame.querySelectorAll("[data-format]"))
      // The buttons show before Plotly has loaded.
      button.onclick = () => this.draw().then(() => save(this.chart, button.dataset.format, this.slideView));
    frame.querySelector(".milviz-enlarge").onclick = () =>
      document.fullscreenElement
        ? document.exitFullscreen()
        : frame.closest('[class*="st-key-figure-"]').requestFullscreen();
  }

  close() {
    this.resizes.disconnect();
    this.wipe();
  }

  wipe() {
    this.drawn = null;
    if (!this.chart) return;
    // A page may have only a few WebGL contexts, and Plotly leaves its own open.
    const canvases = [...this.chart.querySelectorAll(".gl-canvas:not(.gl-canvas-pick)")];
    Plotly.purge(this.chart);
    canvases.forEach((canvas) => release(canvas.getContext("webgl")));
    this.chart.remove();
  }

  async draw() {
    await loadPlotly(JSON.parse(this.text).library).catch((error) => {
      this.area.textContent = "Plotly did not load. Reload the page.";
      throw error;
    });
    const { figure, config, scene, slide } = JSON.parse(this.text);
    this.area.style.height = `${figure.layout.height}px`;
    const { clientWidth: width, clientHeight: height } = this.area;
    if (!width) return; // hidden, or gone while Plotly loaded
    const template = themeOf(this.area);
    const wanted = JSON.stringify([width, height, template]) + this.text;
    if (wanted === this.drawn) return;

    if (scene !== this.scene) Object.assign(this, { scene, zoom: {}, hidden: new Set() });
    for (const trace of figure.data) {
      if (this.hidden.has(legendName(trace))) trace.visible = "legendonly";
      if (trace.type === "scattergl" && !hasWebGL()) trace.type = "scatter";
    }
    if (slide) (this.slideView ??= new SlideView(this.area)).prepare(slide, figure, config);
    else this.slideView = this.slideView?.remove();
    this.wipe();
    this.drawn = wanted;
    this.area.setAttribute("aria-label", figure.layout.meta.label);
    const chart = (this.chart = this.area.appendChild(document.createElement("div")));
    await Plotly.newPlot(chart, figure.data, { ...figure.layout, template, width, height }, config);
    if (chart !== this.chart || !chart.isConnected) return;
    if (slide) this.slideView.attach(chart);
    else if (Object.keys(this.zoom).length) Plotly.relayout(chart, this.zoom);
    this.listen(chart);
  }

  listen(chart) {
    const hidden = () => chart.data.flatMap((t, i) => (t.visible === "legendonly" ? [i] : []));
    chart.on("plotly_restyle", () => {
      this.hidden = new Set(hidden().map((i) => legendName(chart.data[i])));
    });
    chart.on("plotly_relayout", (change) => {
      if (Object.keys(change).some((key) => /axis\d*\.(auto)?range$/.test(key))) this.zoom = {};
      for (const key in change) if (key.includes(".range[")) this.zoom[key] = change[key];
    });
    chart.on("plotly_click", ({ points }) => {
      const [point] = dataOf(points);
      if (point) this.send("click", point);
    });
    chart.on("plotly_selected", (event) => {
      if (!event?.lassoPoints) return;
      this.send("lasso", { ...event.lassoPoints, points: dataOf(event.points), hidden: hidden() });
      this.drawn = null; // wipes the outline, also where it caught nothing
      setTimeout(() => this.draw());
    });
  }
}

const legendName = (trace) => trace.legendgroup ?? trace.name ?? Symbol();

// Each point's customdata, as a list.
function dataOf(points) {
  return points
    .map((point) => point.customdata)
    .filter((data) => data !== undefined && data !== null)
    .map((data) => (typeof data === "object" ? Array.from(data) : [data]));
}

// The browser draws the images, so the server needs no renderer.
function save(chart, format, slideView) {
  const { meta, margin, shapes = [], template } = chart.layout;
  const top = 50 + 17 * meta.lines.length;
  const subtitle = { text: meta.lines.join("<br>"), font: { size: 13 } };
  const font = { ...template.layout.legend.font, size: 17 };
  const layout = {
    ...chart.layout,
    ...slideView?.asLayout(chart.layout),
    title: { text: meta.title, subtitle, font, x: 0.01, y: 1, yanchor: "top", pad: { t: 14 } },
    margin: { ...margin, t: margin.t + top, l: margin.l + 10, r: margin.r + 10 },
    shapes: shapes.filter((shape) => shape.name !== "selection"),
  };
  const data = chart.data
    .filter((trace) => trace.meta !== "selection")
    // WebGL points would reach an SVG as one bitmap.
    .map(({ selectedpoints, ...trace }) => ({ ...trace, type: trace.type?.replace(/gl$/, "") }));
  Plotly.downloadImage({ data, layout }, {
    format,
    filename: meta.name,
    width: Math.max(chart.clientWidth, 900),
    height: chart.clientHeight + top + 70,
    scale: format === "png" ? 2 : 1,
  });
}

function loadPlotly(src) {
  return (window.milvizLoadsPlotly ??= new Promise((onload, onerror) =>
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }))));
}

// Remote desktops and virtual machines often have none.
function hasWebGL() {
  const context = document.createElement("canvas").getContext("webgl");
  release(context);
  return Boolean(context);
}

function release(context) {
  context?.getExtension("WEBGL_lose_context")?.loseContext();
}

// The page's own font and colours, light or dark.
function themeOf(element) {
  const style = getComputedStyle(element);
  const ink = style.color.match(/[\d.]+/g).slice(0, 3);
  const faded = (opacity) => `rgba(${ink}, ${opacity})`;
  const paper = style.getPropertyValue("--st-background-color");
  const font = { color: faded(0.75), family: style.fontFamily, size: 13 };
  const axis = { gridcolor: faded(0.1), zerolinecolor: faded(0.1), ticks: "", title: { font } };
  return {
    data: { heatmap: [{ colorbar: { title: { font } } }] },
    layout: {
      font,
      paper_bgcolor: paper,
      plot_bgcolor: paper,
      margin: { pad: 7 },
      xaxis: { ...axis, showgrid: false, zeroline: false },
      yaxis: axis,
      coloraxis: { colorbar: { title: { font } } },
      legend: { font: { color: faded(1) }, title: { font } },
      hoverlabel: { bgcolor: paper, bordercolor: faded(0.2), font },
      modebar: { bgcolor: paper, color: faded(0.4), activecolor: faded(0.9) },
      newselection: { line: { color: faded(0.8) } },
    },
  };
}
