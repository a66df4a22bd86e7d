// Labels that would collide, mended in pixels after each drawing. They are moved and hidden by attributes, so that a saved picture keeps it.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const GAP = 2; // pixels
  const FEW = 40; // on a map of up to this many rows, a label covers none
  const MARKS = 200; // more centres or rings than this cannot all be avoided
  const SAMPLE = 60, HIDDEN = 0.45; // points that stand for a trace; the share of a cluster that a label may cover
  const SIDES = [[0, -1], [0, 1], [1, 0], [-1, 0], [1, 1], [1, -1], [-1, 1], [-1, -1]];
  const touch = (a, b, gap = GAP) => a.left < b.right + gap && b.left < a.right + gap && a.top < b.bottom + gap && b.top < a.bottom + gap;
  const around = (x, y, wide, high = wide) => ({ left: x - wide, right: x + wide, top: y - high, bottom: y + high });
  const reveal = (label, shown) => label.setAttribute("visibility", shown ? "visible" : "hidden");

  // What labels should leave in sight: marks such as centres and rings, and a sample of each cluster's points.
  const underneath = (plot, pixel) => {
    const traces = plot._fullData.filter((trace) => trace.visible === true && trace.mode === "markers");
    const rows = traces.filter((trace) => trace.hoverinfo === "none"), few = rows.reduce((sum, { x }) => sum + x.length, 0) <= FEW;
    const boxes = (trace, every = 1) => {
      const found = [], radius = (Number(trace.marker.size) || 8) / 2;
      for (let i = 0; i < trace.x.length; i += every) found.push(around(...pixel(trace.x[i], trace.y[i]), radius));
      return found;
    };
    const marks = traces.filter((trace) => (rows.includes(trace) ? few : trace.x.length <= MARKS)).flatMap((trace) => boxes(trace));
    const groups = Map.groupBy(few ? [] : rows.filter((trace) => trace.legendgroup), (trace) => trace.legendgroup).values();
    const clusters = [...groups].map((own) => {
      const every = Math.ceil(own.reduce((sum, { x }) => sum + x.length, 0) / SAMPLE);
      return own.flatMap((trace) => boxes(trace, every));
    });
    return { marks, clusters };
  };

  // Each label takes the first free place beside its point. With none it gives way, until zooming in makes room.
  const place = (plot) => {
    const { xaxis, yaxis, annotations } = plot._fullLayout, frame = plot.getBoundingClientRect();
    // Clusters are labelled in bold, largest first. They choose before rows do.
    const bold = (label) => annotations[label.dataset.index].text.startsWith("<b>");
    const labels = [...plot.querySelectorAll(".infolayer > .annotation")].filter((label) => annotations[label.dataset.index] && label.querySelector("text"));
    labels.sort((a, b) => bold(b) - bold(a) || a.dataset.index - b.dataset.index);
    if (!labels.length || !xaxis) return;
    const pixel = (x, y) => [frame.left + xaxis._offset + xaxis.r2p(x), frame.top + yaxis._offset + yaxis.r2p(y)];
    const { marks, clusters } = underneath(plot, pixel), taken = [], many = labels.filter(bold).length > 30;
    const edge = { ...frame.toJSON(), left: frame.left + xaxis._offset - 8, bottom: frame.top + yaxis._offset + yaxis._length + 4 };
    const fits = (box) => box.left >= edge.left && box.right <= edge.right && box.top >= edge.top && box.bottom <= edge.bottom && !taken.some((other) => touch(other, box));
    const buries = (box) => clusters.some((points) => points.filter((point) => touch(point, box, -3)).length > HIDDEN * points.length);
    const clear = (box) => !marks.some((mark) => touch(mark, box, 0));
    for (const label of labels) label.removeAttribute("transform");
    const drawn = labels.map((label) => label.getBoundingClientRect());
    labels.forEach((label, i) => {
      const { x, y } = annotations[label.dataset.index], [px, py] = pixel(x, y), own = drawn[i], [wide, high] = [own.width / 2, own.height / 2];
      const beside = (away) => SIDES.map(([dx, dy]) => around(px + dx * (wide + away / Math.hypot(dx, dy)), py + dy * (high + away / Math.hypot(dx, dy)), wide, high));
      const inwards = (box) => around(Math.min(Math.max(box.left + wide, edge.left + wide + 1), edge.right - wide - 1), box.top + high, wide, high);
      const steps = many ? [] : bold(label) ? [4, 11, 20] : [9, 15, 21];
      const places = [own, ...steps.flatMap(beside)].map(inwards).filter(fits);
      const box = places.find((one) => clear(one) && (many || !buries(one))) ?? places.find(clear) ?? (bold(label) && places[0]);
      reveal(label, box);
      if (!box) return;
      label.setAttribute("transform", `translate(${box.left - own.left},${box.top - own.top})`);
      taken.push(box);
    });
  };

  // Plotly writes every tick that it is given, even one on top of the last. Slanted ones pass each other.
  const thin = (plot) => {
    for (const name of ["x", "y"]) {
      const axis = plot._fullLayout[`${name}axis`], ticks = [...plot.querySelectorAll(`.${name}tick > text`)];
      if (axis?.tickmode !== "array") continue;
      const slanted = ticks.some((tick) => /rotate\(-?(30|45),/.test(tick.getAttribute("transform")));
      let last;
      for (const tick of ticks) {
        const box = tick.getBoundingClientRect(), stacked = name === "y" || /rotate\(-?90,/.test(tick.getAttribute("transform"));
        const free = slanted || !last || !touch(last, box, stacked ? -3 : 2 * GAP); // a line's box is higher than its letters
        reveal(tick, free);
        if (free) last = box;
      }
    }
  };

  // A number that is wider than its cell would run into the next. If many are, the rest alone would mislead.
  const fit = (plot) => {
    const numbers = [...plot.querySelectorAll(".heatmap-label > text")], { xaxis } = plot._fullLayout;
    const wide = numbers.map((number) => number.getBoundingClientRect().width > xaxis.r2p(1) - xaxis.r2p(0));
    const crowded = wide.filter(Boolean).length > numbers.length / 4;
    numbers.forEach((number, i) => reveal(number, !wide[i] && !crowded));
  };

  const tidy = (plot) => {
    if (!plot._fullLayout?._size || !plot._fullData) return;
    deck.size?.(plot); // the offline report sizes its figures itself
    place(plot);
    thin(plot);
    fit(plot);
  };
  const changed = new Set(), watched = new WeakSet();
  new MutationObserver((changes) => {
    if (!changed.size) queueMicrotask(() => (changed.forEach(tidy), changed.clear()));
    for (const { target } of changes) {
      const plot = target.closest?.(".infolayer")?.closest(".js-plotly-plot");
      if (!plot?.on) continue;
      changed.add(plot);
      if (!watched.has(plot.on)) plot.on("plotly_afterplot", () => tidy(plot)); // a plot that Plotly has purged has a new `on`
      watched.add(plot.on);
    }
  }).observe(document.body, { childList: true, subtree: true });
})();
