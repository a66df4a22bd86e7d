// A cluster's label on a map gives way to those of larger clusters, until zooming in makes room for it.
(() => {
  const GAP = 2; // pixels
  const touch = (a, b) => a.left < b.right + GAP && b.left < a.right + GAP && a.top < b.bottom + GAP && b.top < a.bottom + GAP;

  const thin = (plot) => {
    // Clusters are labelled in bold, largest first.
    const labels = [...plot.querySelectorAll(".infolayer > .annotation")].filter((label) => label.querySelector('[data-unformatted^="<b>"]'));
    labels.sort((a, b) => a.dataset.index - b.dataset.index);
    const boxes = labels.map((label) => label.getBoundingClientRect()), taken = [];
    const { left, right } = plot.getBoundingClientRect(), many = labels.length > 10;
    labels.forEach((label, i) => {
      const cutOff = many && (boxes[i].left < left || boxes[i].right > right);
      const crowded = cutOff || taken.some((box) => touch(box, boxes[i]));
      label.setAttribute("visibility", crowded ? "hidden" : "visible"); // an attribute, so that a saved picture keeps it
      if (!crowded) taken.push(boxes[i]);
    });
  };

  const changed = new Set();
  new MutationObserver((changes) => {
    if (!changed.size) queueMicrotask(() => (changed.forEach(thin), changed.clear()));
    for (const { target } of changes) {
      const plot = target.closest?.(".infolayer")?.closest(".js-plotly-plot");
      if (plot) changed.add(plot);
    }
  }).observe(document.body, { childList: true, subtree: true });
})();
