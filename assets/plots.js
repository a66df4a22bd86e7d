// Figures in the browser: theme colours, the one selection, and hover and clicks on points.
// components/charts/figures.py describes the `meta` fields that are read here.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const callbacks = ((window.dash_clientside ??= {}).deck ??= {});
  let figures = {}, selection = null, looks = ""; // the selection is one bit for each source row, in base64

  const toBytes = (text) => {
    const letters = atob(text), bytes = new Uint8Array(letters.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i); // many times faster than Uint8Array.from
    return bytes;
  };
  const toBase64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

  let map = null;
  deck.forgetFigures = () => (figures = {});
  new MutationObserver(() => {
    map ??= document.getElementById("the-map");
    if (map) document.querySelector("#panel-map .plot:empty")?.append(map);
  }).observe(document.body, { childList: true, subtree: true });
  deck.umapOnScreen = () => figures.map?.meta.umap ?? "";

  // A dimmed figure is of an earlier address: its rows and branches may not be those of this one.
  const isCurrent = (name) => document.getElementById(`panel-${name}`)?.classList.contains("ready");
  const panelOf = (plot) => plot.closest(".panel")?.id.slice("panel-".length);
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

  // Packed as in compute/analysis/subsets.py.
  const select = async (rows) => {
    const bits = new Uint8Array((rows.reduce((a, b) => Math.max(a, b)) >> 3) + 1);
    for (const row of rows) bits[row >> 3] |= 128 >> (row & 7);
    document.body.dataset.state = "drawing";
    const deflated = await new Response(new Blob([bits]).stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
    deck.go({ select: `rows.${toBase64(new Uint8Array(deflated)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}` });
    deck.showFigures({}, toBase64(bits));
  };
  // A thinned map lacks most of its rows, so the server says which of them an outline holds.
  const CORNERS = 1000; // as in components/server/lassoing.py
  let outlines = 0;
  const selectWithin = async (plot, { meta }, { lassoPoints, range }) => {
    const { x, y } = lassoPoints ?? { x: [0, 1, 1, 0].map((end) => range.x[end]), y: [0, 0, 1, 1].map((end) => range.y[end]) };
    const outline = x.map((_, i) => [x[i], y[i]]).filter((_, i) => i % Math.ceil(x.length / CORNERS) === 0);
    const hidden = [...new Set(plot.data.filter((trace) => trace.visible === "legendonly").map((trace) => trace.legendgroup))];
    const panel = panelOf(plot), mine = ++outlines, here = location.href, params = deck.params();
    params.delete("select");
    document.body.dataset.state = "drawing";
    const asked = { path: deck.path(), search: params.toString(), panel, map: meta.thinned.map, outline, hidden };
    const { select, message } = await deck.post("api/lasso", JSON.stringify(asked)).then((answer) => answer.json()).catch(() => ({ message: "The lasso got no answer. Draw it again." }));
    if (mine !== outlines) return;
    if (select && location.href === here) return deck.go({ select });
    if (message) deck.toast(message);
    if (figures[panel]) show(panel, figures[panel].json); // takes the outline away
    deck.draw();
  };
  deck.actions.unselect = () => {
    if (!selection) return;
    deck.go({ select: null, branch: null });
    deck.showFigures({}, null);
  };

  // Calls back with the figure and the event's points. The event is then cleared, so that it can happen again.
  const handler = (property, handle) => () => {
    for (const { prop_id, value } of window.dash_clientside.callback_context.triggered) {
      const name = prop_id.match(/"graph":"(.+?)"/)?.[1];
      if (!figures[name]) continue;
      handle(figures[name], value?.points ?? [], value, name);
      if (value && property) deck.set({ graph: name }, { [property]: null });
    }
  };
  const rowOf = (figure, point) => figure.rows[point.curveNumber]?.[point.pointNumber];

  const plotOf = (name) => document.querySelector(`#panel-${name} .js-plotly-plot`);
  callbacks.zoomed = handler(null, (figure, _, change, name) => {
    figure.dragmode = change?.dragmode ?? figure.dragmode;
    if (change && isCurrent(name) && deck.noteZoom(name, figure.meta, plotOf(name), change)) figure.framing = deck.framing(name, figure.meta);
  });

  callbacks.isolated = handler("restyleData", ({ meta }, _, change, name) => {
    if (!change || !meta.legend) return;
    deck.noteIsolated(name, plotOf(name));
    deck.showFigures({});
  });

  // dcc.Graph would copy every lassoed point into its properties, which takes longer than the redraw.
  let lassoing;
  const takeLasso = (plot) => {
    plot?.removeAllListeners?.("plotly_selected");
    plot?.on?.("plotly_selected", (lasso) => {
      const figure = deck.figureIn(plot);
      if (!figure) return;
      const rows = (lasso?.points ?? []).map((point) => rowOf(figure, point)).filter((row) => row !== undefined);
      if (figure.meta.thinned ? !(lasso?.lassoPoints?.x.length > 2 || lasso?.range) : !rows.length) return;
      clearTimeout(lassoing); // Plotly reports each lasso twice, and the first report may miss its last stretch
      lassoing = setTimeout(() => (figure.meta.thinned ? selectWithin(plot, figure, lasso) : select(rows)));
    });
  };
  document.addEventListener("dblclick", (event) => event.target.closest(".js-plotly-plot") && deck.params().has("select") && deck.actions.unselect());

  callbacks.clicked = handler("clickData", (figure, [point], _, name) => {
    if (!point) return;
    const sets = figure.sets[point.curveNumber], row = isCurrent(name) ? deck.pictureAt(pointer) ?? rowOf(figure, point) : undefined;
    // Heat maps are drawn on whole-number axes.
    const changes = sets && (Array.isArray(sets[0]) ? sets[point.y][point.x] : sets[point.pointNumber]);
    if (changes) deck.go(changes);
    else if (row !== undefined && String(row) !== deck.params().get("row")) deck.go({ row });
  });

  let hovering, still = false, pointer = { clientX: 0, clientY: 0 };
  // Shows these elements beside the pointer, or with none hides the last.
  deck.tooltip = (...content) => {
    const tip = document.getElementById("tooltip"), { clientX: x, clientY: y } = pointer;
    clearTimeout(hovering);
    hovering = null;
    if ((tip.hidden = !content.length)) return;
    tip.replaceChildren(...content);
    tip.style.left = `${x + 16 + tip.offsetWidth < innerWidth ? x + 16 : Math.max(0, x - 16 - tip.offsetWidth)}px`;
    tip.style.top = `${Math.min(y + 12, innerHeight - tip.offsetHeight - 8)}px`;
  };
  // Plotly hovers again after each redraw, so after a move to another address a card waits for the pointer to move.
  deck.endHover = () => ((still = true), deck.tooltip());
  callbacks.hovered = handler(null, (figure, [point], _, name) => {
    deck.tooltip();
    const row = point && isCurrent(name) ? deck.pictureAt(pointer) ?? rowOf(figure, point) : undefined;
    if (row === undefined || still || pointer.pointerType === "touch") return;
    const mine = (hovering = setTimeout(async () => {
      const answer = await deck.post(`api/rows/${row}`, deck.pinned).catch(() => null);
      const card = answer?.status === 200 && (await answer.json()), make = deck.element;
      if (!card || hovering !== mine) return;
      deck.tooltip(
        make("strong", {}, card.title),
        make("p", { className: "hint" }, card.cluster),
        card.image ? make("img", { src: card.image, alt: "", className: card.style }) : "",
        make("dl", {}, ...card.fields.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)])),
      );
    }, 40));
  });

  addEventListener("pointerdown", (event) => {
    pointer = event;
    deck.tooltip();
    takeLasso(event.target.closest?.(".js-plotly-plot"));
  }, true);
  addEventListener("pointermove", (event) => ([pointer, still] = [event, false]), true);
  addEventListener("scroll", () => deck.tooltip(), { capture: true, passive: true });
})();
