// What the pointer does on a figure: hover, click, lasso, zoom and the legend.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const toBase64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const rowOf = (figure, point) => figure.rows[point.curveNumber]?.[point.pointNumber];
  const rowAt = (plot, point) => (point && deck.figureIn(plot) ? deck.pictureAt(pointer) ?? rowOf(deck.figureIn(plot), point) : undefined);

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
    const panel = deck.panelOf(plot), mine = ++outlines, here = location.href, params = deck.params();
    params.delete("select");
    document.body.dataset.state = "drawing";
    const asked = { path: deck.path(), search: params.toString(), panel, map: meta.thinned.map, outline, hidden };
    const { select, message } = await deck.post("api/lasso", JSON.stringify(asked)).then((answer) => answer.json()).catch(() => ({ message: "The lasso got no answer. Draw it again." }));
    if (mine !== outlines) return;
    if (select && location.href === here) return deck.go({ select });
    if (message) deck.toast(message);
    if (deck.figureOf(plot)) deck.showFigures({ [panel]: deck.figureOf(plot).json }); // takes the outline away
    deck.draw();
  };

  let lassoing;
  const lassoed = (plot, figure, lasso) => {
    if (!deck.figureIn(plot)) return;
    const rows = (lasso?.points ?? []).map((point) => rowOf(figure, point)).filter((row) => row !== undefined);
    if (figure.meta.thinned ? !(lasso?.lassoPoints?.x.length > 2 || lasso?.range) : !rows.length) return;
    clearTimeout(lassoing); // Plotly reports each lasso twice, and the first report may miss its last stretch
    lassoing = setTimeout(() => (figure.meta.thinned ? selectWithin(plot, figure, lasso) : select(rows)));
  };
  document.addEventListener("dblclick", (event) => event.target.closest(".js-plotly-plot") && deck.params().has("select") && deck.actions.unselect());

  const zoomed = (plot, figure, change) => {
    const name = deck.panelOf(plot);
    figure.dragmode = change.dragmode ?? figure.dragmode;
    if (deck.figureIn(plot) && deck.noteZoom(name, figure.meta, plot, change)) figure.framing = deck.framing(name, figure.meta);
  };

  const isolated = (plot, { meta }) => {
    if (!meta.legend) return;
    deck.noteIsolated(deck.panelOf(plot), plot);
    deck.showFigures({});
  };

  const clicked = (plot, figure, { points: [point] }) => {
    if (!point) return;
    const sets = figure.sets[point.curveNumber], row = rowAt(plot, point);
    // Heat maps are drawn on whole-number axes.
    const changes = sets && (Array.isArray(sets[0]) ? sets[point.y][point.x] : sets[point.pointNumber]);
    if (changes) deck.go(changes);
    else if (row !== undefined && String(row) !== deck.params().get("row")) deck.go({ row });
  };

  let hovering, hoveredRow, still = false, pointer = { clientX: 0, clientY: 0 };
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
  deck.endHover = () => (([still, hoveredRow] = [true, undefined]), deck.tooltip());
  const hovered = (plot, _, event) => {
    const row = rowAt(plot, event?.points[0]);
    if (row === hoveredRow) return; // in 3-D, Plotly reports it at each frame
    hoveredRow = still ? undefined : row;
    deck.tooltip();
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
  };

  // These take the place of dcc.Graph's own listeners. Those would pass each event through Dash, copy every lassoed
  // point, and draw the figure a second time after a zoom.
  const LISTENERS = {
    plotly_selected: lassoed, plotly_relayout: zoomed, plotly_restyle: isolated, plotly_click: clicked, plotly_hover: hovered,
    plotly_unhover: (plot, figure) => hovered(plot, figure), plotly_deselect: () => {},
  };
  const heard = new WeakSet();
  const listenTo = (plot) => {
    if (!plot?.on || heard.has(plot.on)) return; // a plot that Plotly has purged has a new `on`
    heard.add(plot.on);
    for (const [name, listener] of Object.entries(LISTENERS)) {
      plot.removeAllListeners(name);
      plot.on(name, (event) => void (deck.figureOf(plot) && listener(plot, deck.figureOf(plot), event)));
    }
  };

  for (const input of ["pointerdown", "pointermove"]) {
    addEventListener(input, (event) => {
      pointer = event;
      if (input === "pointerdown") deck.tooltip();
      else still = false;
    }, true);
  }
  for (const input of ["pointerdown", "pointermove", "focusin"]) addEventListener(input, ({ target }) => listenTo(target.closest?.(".js-plotly-plot")), true);
  addEventListener("scroll", () => deck.tooltip(), { capture: true, passive: true });
})();
