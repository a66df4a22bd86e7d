// What a pointer can take hold of in a chart: a drawn shape to click, or a line to drag.
// Plotly clicks only the nearest point, and its editable shapes move both ways and cannot be touched.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const reach = (event) => (event.pointerType === "touch" ? 22 : 8); // pixels
  const SLIP = 4; // how far a click may move before it is a drag
  const plotOf = (event) => event.target.closest?.(".js-plotly-plot");

  const place = (plot, event) => {
    const box = plot.getBoundingClientRect(), { xaxis, yaxis } = plot._fullLayout;
    return { x: event.clientX - box.left - xaxis._offset, y: event.clientY - box.top - yaxis._offset };
  };

  // A trace's shapes in pixels: each marker alone, or each run of points between gaps.
  const outlines = (plot, trace) => {
    const { xaxis, yaxis } = plot._fullLayout, found = [[]];
    trace.x.forEach((x, i) => {
      if (Number.isFinite(x)) found.at(-1).push([xaxis.d2p(x), yaxis.d2p(trace.y[i])]);
      if (!Number.isFinite(x) || trace.mode !== "lines") found.push([]);
    });
    return found.slice(0, -1);
  };

  // How far a point is from an outline: 0 inside a filled one. A marker wins over the lines that end in it.
  const distance = ({ x, y }, outline, filled) => {
    if (outline.length === 1) return Math.hypot(x - outline[0][0], y - outline[0][1]) - 6;
    let least = Infinity, inside = false;
    for (let i = 1; i < outline.length; i++) {
      const [[ax, ay], [bx, by]] = [outline[i - 1], outline[i]], [dx, dy] = [bx - ax, by - ay];
      const along = Math.min(1, Math.max(0, ((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1)));
      least = Math.min(least, Math.hypot(x - ax - along * dx, y - ay - along * dy));
      if (ay > y !== by > y && x < ax + ((y - ay) / dy) * dx) inside = !inside;
    }
    return filled && inside ? 0 : least;
  };

  const shapeAt = (event) => {
    const plot = plotOf(event), shapes = plot && deck.figureIn(plot)?.shapes;
    if (!shapes?.some(Boolean) || plot._fullData.length !== shapes.length) return null;
    let best = null, least = reach(event);
    const at = place(plot, event);
    plot._fullData.forEach((trace, i) => {
      for (const [j, outline] of shapes[i] ? outlines(plot, trace).entries() : []) {
        const away = distance(at, outline, trace.fill === "toself");
        if (away <= least && shapes[i][j]) [best, least] = [{ text: shapes[i][j][0], changes: shapes[i][j][1] }, away];
      }
    });
    return best;
  };

  const lineAt = (event) => {
    const plot = plotOf(event), drag = plot?.layout?.meta?.drag;
    if (!drag) return null;
    const axis = plot._fullLayout[`${drag.axis}axis`], pixel = (at) => place(plot, at)[drag.axis];
    const near = Math.abs(pixel(event) - axis.d2p(plot.layout.shapes[0][`${drag.axis}0`])) <= reach(event);
    return near ? { plot, drag, value: (at) => axis.p2d(pixel(at)), step: Math.abs(axis.p2d(1) - axis.p2d(0)) } : null;
  };

  const dragTo = (line, event) => {
    const { key, axis, low, high, label } = line.drag;
    const digits = Math.min(100, Math.max(0, Math.ceil(-Math.log10(line.step))));
    const value = Math.min(high, Math.max(low, Number(line.value(event).toFixed(digits))));
    const moved = { [`shapes[0].${axis}0`]: value, [`shapes[0].${axis}1`]: value, "shapes[0].label.text": label + value };
    window.Plotly.relayout(line.plot, moved);
    deck.scrub({ [key]: value });
  };

  let explained = false;
  const hover = (event) => {
    const shape = event.pointerType !== "touch" && shapeAt(event), plot = plotOf(event);
    if (plot) plot.dataset.grab = lineAt(event)?.drag.axis ?? (shape?.changes ? "shape" : "");
    if (shape) deck.tooltip(...shape.text.split("\n").map((line, i) => deck.element(i ? "p" : "strong", {}, line)));
    else if (explained) deck.tooltip();
    explained = Boolean(shape);
  };

  // A press on the line is a drag once it moves. Until then it may still be a click on what lies under the line.
  let press = null;
  document.addEventListener("pointerdown", (event) => {
    press = event.button === 0 && plotOf(event) ? { event, line: lineAt(event), shape: shapeAt(event), moved: false } : null;
    if (!press?.line) return;
    event.preventDefault();
    event.stopPropagation();
  }, true);
  document.addEventListener("touchstart", (event) => press?.line && (event.preventDefault(), event.stopPropagation()), { capture: true, passive: false });
  document.addEventListener("pointermove", (event) => {
    if (!press) return hover(event);
    press.moved ||= Math.hypot(event.clientX - press.event.clientX, event.clientY - press.event.clientY) > SLIP;
    if (press.moved && press.line) dragTo(press.line, event);
  });
  for (const ending of ["pointerup", "pointercancel"]) {
    document.addEventListener(ending, () => {
      if (press?.moved && press.line) deck.endScrub();
      else if (ending === "pointerup" && !press?.moved && press?.shape?.changes) deck.go(press.shape.changes);
      press = null;
    });
  }
})();
