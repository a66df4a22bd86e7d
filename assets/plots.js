// Figures in the browser: theme colours, the one selection, hover, clicks and dragged lines.
// components/figures.py describes the `meta` fields that are read here.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const callbacks = ((window.dash_clientside ??= {}).deck ??= {});
  let figures = {}, highlight = null, looks = "";

  const toBytes = (text) => {
    const letters = atob(text), bytes = new Uint8Array(letters.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i); // many times faster than Uint8Array.from
    return bytes;
  };
  deck.toBase64 = (bytes) => (bytes ? btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) : "");

  let map = null, pages = 0;
  deck.forgetFigures = () => ([figures, pages] = [{}, pages + 1]);
  new MutationObserver(() => {
    map ??= document.getElementById("the-map");
    if (map) document.querySelector("#panel-map .plot:empty")?.append(map);
  }).observe(document.body, { childList: true, subtree: true });
  deck.umapOnScreen = () => figures.map?.meta.umap ?? "";

  deck.themed = (json) => {
    const probe = document.body.appendChild(document.createElement("i")), known = {};
    const text = json.replace(/"(var\(--[a-z]+\))"/g, (_, token) => {
      probe.style.color = token;
      return (known[token] ??= JSON.stringify(getComputedStyle(probe).color));
    });
    probe.remove();
    return JSON.parse(text);
  };

  let webGl;
  const hasWebGl = () => (webGl ??= Boolean(document.createElement("canvas").getContext("webgl")));

  const show = (name, json) => {
    const figure = deck.themed(json), bits = highlight ? toBytes(highlight) : deck.selection;
    const rows = figure.data.map((trace) => trace.meta?.rows && new Int32Array(toBytes(trace.meta.rows.bdata).buffer));
    const sets = figure.data.map((trace) => trace.meta?.set);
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
    // Zoom survives recolouring. dcc.Graph writes it into its figure, which defeats Plotly's own uirevision.
    const { layout } = figure, view = figures[name]?.points === layout.uirevision ? figures[name]?.view ?? {} : {};
    for (const axis of ["xaxis", "yaxis"]) if (view[axis]) Object.assign(layout[axis], { range: [...view[axis]], autorange: false });
    if (view.camera) layout.scene.camera = view.camera;
    layout.dragmode = view.dragmode ?? layout.dragmode;
    // What the legend hides stays hidden, with its label, for as long as the legend has the same entries.
    const hidden = view.hidden?.[layout.meta?.legend] ?? [];
    for (const trace of figure.data) if (hidden.includes(trace.legendgroup)) trace.visible = "legendonly";
    for (const label of (layout.scene ?? layout).annotations ?? []) label.visible = !(label.name && hidden.includes(label.name));
    if (layout.meta?.legend) layout.legend.uirevision = Math.random();
    figures[name] = { json, rows, sets, view, points: layout.uirevision, meta: layout.meta ?? {} };
    layout.uirevision &&= `${layout.uirevision} ${pages}`; // a new page starts with the whole map
    if (figure.layout.meta?.frames) deck.play(name, json, figure);
    else deck.set({ graph: name }, { figure });
  };

  // Shows the given figures, and again those that a new theme or selection changes.
  deck.showFigures = (given, rows = highlight, reselect = false) => {
    const now = getComputedStyle(document.body).color + document.documentElement.className;
    reselect ||= rows !== highlight;
    highlight = rows;
    for (const [name, { json, rows }] of Object.entries(figures)) {
      if (now !== looks || (reselect && rows.some(Boolean))) given[name] ??= json;
    }
    looks = now;
    for (const [name, json] of Object.entries(given)) show(name, json);
  };

  // Drawn afresh without WebGL, so that an SVG holds real shapes.
  deck.actions.picture = (button) => {
    const { graph, format } = button.dataset, plot = document.querySelector(`#panel-${graph} .js-plotly-plot`);
    if (!figures[graph]) return deck.toast("This page has no map. Each figure has its own PNG and SVG buttons.");
    const data = plot.data.map((trace) => (trace.type === "scattergl" && format === "svg" ? { ...trace, type: "scatter" } : trace));
    const size = { width: plot.clientWidth, height: plot.clientHeight, scale: format === "png" ? 3 : 1 };
    window.Plotly.downloadImage({ data, layout: plot.layout }, { format, filename: `clusterdeck-${graph}`, ...size });
  };

  const select = (rows) => {
    deck.selection = rows.length ? new Uint8Array((rows.reduce((a, b) => Math.max(a, b)) >> 3) + 1) : null;
    for (const row of rows) deck.selection[row >> 3] |= 128 >> (row & 7);
    deck.showFigures({}, null, true);
    deck.go({ branch: null });
  };
  deck.actions.unselect = () => select([]);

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

  callbacks.zoomed = handler(null, ({ view }, _, change) => {
    for (const axis of ["xaxis", "yaxis"]) {
      if (change?.[`${axis}.range[0]`] !== undefined) view[axis] = [0, 1].map((end) => change[`${axis}.range[${end}]`]);
      else if (change?.[`${axis}.autorange`] || change?.[`${axis}.range`]) delete view[axis];
    }
    view.camera = change?.["scene.camera"] ?? view.camera;
    view.dragmode = change?.dragmode ?? view.dragmode;
  });

  callbacks.isolated = handler("restyleData", ({ view, json, meta }, _, change, name) => {
    if (!change || !meta.legend) return;
    const { data } = document.querySelector(`#panel-${name} .js-plotly-plot`);
    view.hidden = { [meta.legend]: data.filter((trace) => trace.visible === "legendonly").map((trace) => trace.legendgroup) };
    show(name, json);
  });

  // dcc.Graph would copy every lassoed point into its properties, which takes longer than the redraw.
  let lassoing;
  const takeLasso = (plot) => {
    plot?.removeAllListeners?.("plotly_selected");
    plot?.on?.("plotly_selected", (lasso) => {
      const figure = figures[plot.closest(".panel").id.slice("panel-".length)];
      const rows = (lasso?.points ?? []).map((point) => rowOf(figure, point)).filter((row) => row !== undefined);
      if (!rows.length) return;
      clearTimeout(lassoing); // Plotly reports each lasso twice, and the first report may miss its last stretch
      lassoing = setTimeout(() => select(rows));
    });
  };
  document.addEventListener("dblclick", (event) => event.target.closest(".js-plotly-plot") && deck.selection && select([]));

  callbacks.clicked = handler("clickData", (figure, [point]) => {
    if (!point) return;
    const sets = figure.sets[point.curveNumber], row = rowOf(figure, point);
    // Heat maps are drawn on whole-number axes.
    const changes = sets && (Array.isArray(sets[0]) ? sets[point.y][point.x] : sets[point.pointNumber]);
    if (changes) deck.go(changes);
    else if (row !== undefined && String(row) !== new URLSearchParams(location.search).get("row")) deck.go({ row });
  });

  let hovering, pointer = { clientX: 0, clientY: 0 };
  const tooltip = () => document.getElementById("tooltip");
  const unhover = () => {
    clearTimeout(hovering);
    hovering = null;
    tooltip().hidden = true;
  };
  callbacks.hovered = handler(null, (figure, [point]) => {
    unhover();
    const row = point && rowOf(figure, point);
    if (row === undefined || pointer.pointerType === "touch") return;
    const mine = (hovering = setTimeout(async () => {
      const answer = await fetch(`${deck.base()}api/rows/${row}${location.search}`).catch(() => null);
      const card = answer?.status === 200 && (await answer.json());
      if (!card || hovering !== mine) return;
      const make = deck.element, tip = tooltip();
      tip.replaceChildren(
        make("strong", {}, card.title),
        make("p", { className: "hint" }, card.cluster),
        card.image ? make("img", { src: card.image, alt: "", className: "thumb large" }) : "",
        make("dl", {}, ...card.fields.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)])),
      );
      tip.hidden = false;
      const { clientX: x, clientY: y } = pointer;
      tip.style.left = `${x + 16 + tip.offsetWidth < innerWidth ? x + 16 : Math.max(0, x - 16 - tip.offsetWidth)}px`;
      tip.style.top = `${Math.min(y + 12, innerHeight - tip.offsetHeight - 8)}px`;
    }, 40));
  });

  // Plotly's own editable shapes move both ways and cannot be touched, so lines are dragged here.
  let held = null;
  const lineAt = (event) => {
    const plot = event.target.closest?.(".js-plotly-plot"), drag = plot?.layout?.meta?.drag;
    if (!drag) return null;
    const axis = plot._fullLayout[`${drag.axis}axis`], box = plot.getBoundingClientRect();
    const pixel = (at) => (drag.axis === "x" ? at.clientX - box.left : at.clientY - box.top) - axis._offset;
    const reach = event.pointerType === "touch" ? 22 : 8;
    const near = Math.abs(pixel(event) - axis.d2p(plot.layout.shapes[0][`${drag.axis}0`])) <= reach;
    plot.dataset.grab = near ? drag.axis : "";
    return near ? { plot, drag, value: (at) => axis.p2d(pixel(at)), step: Math.abs(axis.p2d(1) - axis.p2d(0)) } : null;
  };
  document.addEventListener("pointerdown", (event) => {
    pointer = event;
    unhover();
    takeLasso(event.target.closest?.(".js-plotly-plot"));
    held = lineAt(event);
    if (!held) return;
    event.preventDefault();
    event.stopPropagation();
  }, true);
  document.addEventListener("touchstart", (event) => held && (event.preventDefault(), event.stopPropagation()), { capture: true, passive: false });
  document.addEventListener("pointermove", (event) => {
    pointer = event;
    if (!held) return void lineAt(event);
    const { key, axis, low, high, label } = held.drag;
    const digits = Math.min(100, Math.max(0, Math.ceil(-Math.log10(held.step))));
    const value = Math.min(high, Math.max(low, Number(held.value(event).toFixed(digits))));
    const moved = { [`shapes[0].${axis}0`]: value, [`shapes[0].${axis}1`]: value, "shapes[0].label.text": label + value };
    window.Plotly.relayout(held.plot, moved);
    deck.scrub({ [key]: value });
  });
  for (const ending of ["pointerup", "pointercancel"]) {
    document.addEventListener(ending, () => {
      if (held) deck.endScrub();
      held = null;
    });
  }
  document.addEventListener("keydown", (event) => event.key === "Escape" && (deck.selection || highlight) && select([]));
})();
