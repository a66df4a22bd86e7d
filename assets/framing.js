// A map's zoom and the entries that its legend isolates. They are in the address, each as `panel:value`.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const AXES = ["xaxis", "yaxis"], XYZ = ["x", "y", "z"];

  const read = (key, panel) => deck.params().getAll(key).filter((one) => one.startsWith(`${panel}:`)).map((one) => one.slice(panel.length + 1));
  const write = (key, panel, values) => {
    const all = [...deck.params().getAll(key).filter((one) => !one.startsWith(`${panel}:`)), ...values.map((value) => `${panel}:${value}`)];
    if (String(all) !== String(deck.params().getAll(key))) deck.go({ [key]: all.length ? all : null }, { replace: true });
  };
  const zoomOf = (panel, meta) => (meta.interim ? [] : read("zoom", panel).at(-1)?.split(",").map(Number) ?? []);

  // A text that changes whenever the figure has to be framed anew.
  deck.framing = (panel, meta) => (meta.legend ? JSON.stringify([zoomOf(panel, meta), read("isolate", panel)]) : "");

  // Applies the address to a figure, and returns its framing. What does not fit the figure is passed over.
  deck.frame = (panel, { data, layout }) => {
    const meta = layout.meta ?? {};
    if (!meta.legend) return "";
    const zoom = zoomOf(panel, meta), point = (from) => Object.fromEntries(XYZ.map((name, i) => [name, zoom[from + i]]));
    if (zoom.every(Number.isFinite) && zoom.length === (layout.scene ? 6 : 4)) {
      if (layout.scene) layout.scene.camera = { eye: point(0), center: point(3) };
      else AXES.forEach((axis, i) => Object.assign(layout[axis], { range: zoom.slice(2 * i, 2 * i + 2), autorange: false }));
    }
    const isolated = read("isolate", panel), entries = data.map((trace) => trace.legendgroup).filter(Boolean);
    const hidden = entries.some((entry) => isolated.includes(entry)) ? entries.filter((entry) => !isolated.includes(entry)) : [];
    for (const trace of data) if (hidden.includes(trace.legendgroup)) trace.visible = "legendonly";
    for (const label of (layout.scene ?? layout).annotations ?? []) label.visible = !hidden.includes(label.name);
    // The address decides, so Plotly must keep nothing of its own, but for a stand-in, which is not in the address.
    if (!meta.interim) layout.uirevision = Math.random();
    layout.legend.uirevision = Math.random();
    return deck.framing(panel, meta);
  };

  // After Plotly's relayout event. Returns whether that was a zoom.
  deck.noteZoom = (panel, meta, plot, change) => {
    const keys = Object.keys(change), camera = change["scene.camera"];
    if (!meta.legend || meta.interim || !(camera || keys.some((key) => /^[xy]axis\.(auto)?range/.test(key)))) return false;
    const rounded = (values, span) => values.map((value) => Number(value.toFixed(Math.min(100, Math.max(0, 3 - Math.floor(Math.log10(span)))))));
    const zoomed = keys.some((key) => key.endsWith("]")); // a reset gives whole ranges, or none
    const ranges = () => AXES.map((axis) => plot._fullLayout[axis].range).flatMap(([low, high]) => rounded([low, high], Math.abs(high - low)));
    const values = camera ? rounded([camera.eye, camera.center].flatMap((point) => XYZ.map((name) => point[name])), 1) : zoomed && ranges();
    write("zoom", panel, values ? [values.join(",")] : []);
    return Boolean(values); // Plotly resets to the view that it was first given, which may be a link's zoom
  };

  deck.noteIsolated = (panel, { data }) => {
    const listed = data.filter((trace) => trace.legendgroup), shown = listed.filter((trace) => trace.visible !== "legendonly");
    write("isolate", panel, shown.length < listed.length ? [...new Set(shown.map((trace) => trace.legendgroup))] : []);
  };
})();
