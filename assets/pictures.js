// Thumbnails over a map's points, once it is zoomed in or has few. The report carries this file too.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const FEW = 80, ZOOMED = 0.85, MOST = 300; // points in view; their share of all; thumbnails at once
  const watched = new WeakSet();

  // As many of the points in view as fit without overlap.
  const placed = (plot, rows, size, has) => {
    const { xaxis, yaxis } = plot._fullLayout, seen = [], chosen = [];
    for (const trace of plot._fullData.filter((trace) => trace.visible === true)) {
      const selected = trace.selectedpoints && new Set(trace.selectedpoints);
      rows[trace.index]?.forEach((row, i) => {
        const x = xaxis.d2p(trace.x[i]), y = yaxis.d2p(trace.y[i]);
        if (x >= 0 && x <= xaxis._length && y >= 0 && y <= yaxis._length) seen.push({ row, x, y, colour: trace.marker.color, dim: selected && !selected.has(i) });
      });
    }
    const zoomed = plot.layout.meta?.thinned?.zoomed; // such a map has few points but those in view
    if (!zoomed && seen.length > Math.max(FEW, ZOOMED * rows.reduce((sum, some) => sum + (some?.length ?? 0), 0))) return [];
    // The selected first. Otherwise in a fixed shuffle, or the first folder's pictures would stand for all.
    const rank = ({ row, dim }) => Boolean(dim) + ((row * 0.618034) % 1);
    for (const point of seen.filter(({ row }) => has(row)).sort((a, b) => rank(a) - rank(b))) {
      if (chosen.length < MOST && chosen.every(({ x, y }) => Math.abs(x - point.x) > size || Math.abs(y - point.y) > size)) chosen.push(point);
    }
    return chosen;
  };

  // `rowsNow` gives each trace's rows, or nothing for a map with no pictures; `sourcesOf` gives data URIs by row.
  deck.picturesOn = (plot, rowsNow, sourcesOf, has = () => true) => {
    if (watched.has(plot.on)) return; // a plot that Plotly has purged has a new `on`, and no listeners
    const layer = Object.assign(document.createElement("div"), { className: "map-pictures" });
    let turn = 0;
    const draw = async () => {
      const mine = ++turn, rows = rowsNow(), { xaxis, yaxis } = plot._fullLayout, size = plot.clientWidth < 500 ? 36 : 48;
      layer.replaceChildren();
      const points = rows && xaxis ? placed(plot, rows, size, has) : [];
      const sources = points.length && (await sourcesOf(points.map(({ row }) => row)));
      if (!sources || mine !== turn) return;
      Object.assign(layer.style, { left: `${xaxis._offset}px`, top: `${yaxis._offset}px`, width: `${xaxis._length}px`, height: `${yaxis._length}px` });
      for (const { row, x, y, colour, dim } of points.filter(({ row }) => sources[row])) {
        const image = Object.assign(new Image(size, size), { src: sources[row], alt: "", className: dim ? "unselected" : "" });
        image.dataset.row = row;
        Object.assign(layer.appendChild(image).style, { left: `${x}px`, top: `${y}px`, borderColor: typeof colour === "string" ? colour : "" });
      }
      plot.querySelector(".infolayer").closest("svg").before(layer); // over the points, under the clusters' names
    };
    watched.add(plot.on);
    plot.on("plotly_afterplot", draw);
    plot.on("plotly_relayouting", () => plot._fullLayout.dragmode === "pan" && layer.replaceChildren());
    if (plot._fullData) draw();
  };

  // The row of the thumbnail under the pointer, which may hide other rows' points.
  deck.pictureAt = ({ clientX: x, clientY: y }) => {
    for (const image of document.querySelectorAll(".map-pictures img")) {
      const { left, right, top, bottom } = image.getBoundingClientRect();
      if (x >= left && x <= right && y >= top && y <= bottom) return Number(image.dataset.row);
    }
  };

  deck.picturesOffline = (sources) => {
    const plot = document.querySelector(".js-plotly-plot");
    const rows = plot.data.map(({ meta }) => meta?.rows && new Int32Array(Uint8Array.from(atob(meta.rows.bdata), (letter) => letter.charCodeAt(0)).buffer));
    deck.picturesOn(plot, () => plot.layout.meta.pictures && rows, () => sources, (row) => row in sources);
  };
})();
