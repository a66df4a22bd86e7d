// Figures in the browser: theme colours, the one selection, and saving a picture.
// components/charts/figures.py describes the `meta` fields that are read here.
(() => {
  const deck = (window.deck ??= { actions: {} });
  let figures = {}, selection = null, looks = ""; // the selection is one bit for each source row, in base64

  const toBytes = (text) => {
    const letters = atob(text), bytes = new Uint8Array(letters.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i); // many times faster than Uint8Array.from
    return bytes;
  };

  let map = null;
  deck.forgetFigures = () => (figures = {});
  new MutationObserver(() => {
    map ??= document.getElementById("the-map");
    if (map) document.querySelector("#panel-map .plot:empty")?.append(map);
  }).observe(document.body, { childList: true, subtree: true });
  deck.umapOnScreen = () => figures.map?.meta.umap ?? "";

  // A dimmed figure is of an earlier address: its rows and branches may not be those of this one.
  const isCurrent = (name) => document.getElementById(`panel-${name}`)?.classList.contains("ready");
  const panelOf = (deck.panelOf = (plot) => plot.closest(".panel")?.id.slice("panel-".length));
  deck.figureOf = (plot) => figures[panelOf(plot)];
  deck.figureIn = (plot) => (isCurrent(panelOf(plot)) ? figures[panelOf(plot)] : undefined);

  deck.themed = (json) => {
    const probe = document.body.appendChild(document.createElement("i")), known = {};
    const text = json.replace(/"(var\(--\w+\))"/g, (_, token) => {
      probe.style.color = token;
      return (known[token] ??= JSON.stringify(getComputedStyle(probe).color));
    });
    probe.remove();
    return JSON.parse(text);
  };

  let webGl;
  const hasWebGl = () => (webGl ??= Boolean(document.createElement("canvas").getContext("webgl")));

  const show = (name, json) => {
    if (json === "null") return void delete figures[name];
    const figure = deck.themed(json), bits = selection && toBytes(selection);
    const rows = figure.data.map((trace) => trace.meta?.rows && new Int32Array(toBytes(trace.meta.rows.bdata).buffer));
    const sets = figure.data.map((trace) => trace.meta?.set), shapes = figure.data.map((trace) => trace.meta?.shapes);
    figure.data.forEach((trace, i) => {
      delete trace.meta;
      if (trace.type === "scattergl" && !hasWebGl()) trace.type = "scatter";
      if (!bits || !rows[i]) return;
      trace.selectedpoints = [];
      rows[i].forEach((row, point) => bits[row >> 3] & (128 >> (row & 7)) && trace.selectedpoints.push(point));
    });
    figure.layout.selectionrevision = Math.random(); // the selection is ours to keep, not Plotly's
    figure.layout.selections = [];
    // On a touch screen a swipe should scroll the page; the lasso is in the tool bar.
    if (figure.layout.dragmode === "lasso" && matchMedia("(pointer: coarse)").matches) figure.layout.dragmode = false;
    if (document.documentElement.classList.contains("present")) {
      const { font, xaxis, yaxis } = figure.layout.template.layout;
      font.size = xaxis.title.font.size = yaxis.title.font.size = 17;
    }
    const { layout } = figure, meta = layout.meta ?? {}, dragmode = figures[name]?.dragmode;
    layout.dragmode = dragmode ?? layout.dragmode;
    figures[name] = { json, rows, sets, shapes, dragmode, meta, framing: deck.frame(name, figure) };
    if (figure.layout.meta?.frames) deck.play(name, json, figure);
    else deck.set({ graph: name }, { figure });
    if (name === "map") watchMap();
  };

  // Thumbnails are fetched as the map comes to need them, and kept for as long as it shows the same data.
  let fetched = {};
  const thumbnails = async (rows) => {
    const data = deck.params().get("data");
    if (fetched.data !== data) fetched = { data, sources: {} };
    const { sources } = fetched, wanted = rows.filter((row) => !(row in sources));
    if (!wanted.length) return sources;
    const answer = await deck.post(`api/thumbnails?row=${wanted.join("&row=")}`, deck.params().toString()).catch(() => null);
    return Object.assign(sources, answer?.status === 200 && (await answer.json()));
  };
  const watchMap = async () => {
    while (figures.map?.meta.pictures && !map?.querySelector(".js-plotly-plot")?.on) await new Promise(requestAnimationFrame);
    if (figures.map?.meta.pictures) deck.picturesOn(map.querySelector(".js-plotly-plot"), () => figures.map?.meta.pictures && figures.map.rows, thumbnails);
  };

  // Shows the given figures, and again those that a new theme, selection or framing changes.
  deck.showFigures = (given, bits = selection) => {
    const now = getComputedStyle(document.body).color + document.documentElement.className, reselect = bits !== selection;
    selection = bits;
    for (const [name, { json, rows, meta, framing }] of Object.entries(figures)) {
      if (now !== looks || (reselect && rows.some(Boolean)) || framing !== deck.framing(name, meta)) given[name] ??= json;
    }
    looks = now;
    for (const [name, json] of Object.entries(given)) show(name, json);
  };

  // Drawn afresh without WebGL, so that an SVG holds real shapes.
  deck.actions.picture = async (button) => {
    const { graph, format } = button.dataset;
    await deck.whenDrawn();
    const panel = document.getElementById(`panel-${graph}`), plot = panel?.querySelector(".js-plotly-plot");
    if (!panel) return deck.toast("This page has no map. Each figure has its own PNG and SVG buttons.");
    if (!isCurrent(graph)) {
      const coming = panel.matches(".waiting, .fresh");
      return deck.toast(coming ? "This picture is still being computed." : "There is no picture to save: these settings have no result.");
    }
    const data = plot.data.map((trace) => (trace.type === "scattergl" && format === "svg" ? { ...trace, type: "scatter" } : trace));
    const size = { width: plot.clientWidth, height: plot.clientHeight, scale: format === "png" ? 3 : 1 };
    const said = plot.layout.meta?.thinned?.said; // a file has no line under it to say so
    const footnote = { text: said, x: 0, xref: "paper", xanchor: "left", y: 1, yref: "paper", yanchor: "top", font: { size: 10 }, bgcolor: plot._fullLayout.paper_bgcolor };
    const layout = said ? { ...plot.layout, annotations: [...(plot.layout.annotations ?? []), footnote] } : plot.layout;
    window.Plotly.downloadImage({ data, layout }, { format, filename: `clusterdeck-${graph}`, ...size });
  };

  deck.actions.unselect = () => {
    if (!selection) return;
    deck.go({ select: null, branch: null });
    deck.showFigures({}, null);
  };
})();
