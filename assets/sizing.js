// A figure's box follows what is in it: `meta.height` and `meta.aspect` of components/charts/figures.py.
// This file only measures, and layout.css decides.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const PROJECTED = 1.35; // how much larger text is on a projector

  deck.size = (plot) => {
    const box = plot.closest(".plot"), { meta, _size: area } = plot._fullLayout;
    if (!box) return;
    const grown = document.documentElement.classList.contains("present") ? PROJECTED : 1;
    const inside = meta?.height ? meta.height * grown : area.w * (meta?.aspect ?? NaN);
    box.dataset.sized = meta?.height ? "rows" : Number.isFinite(inside) ? "map" : "";
    const needed = Math.round(inside + area.t + area.b), before = parseFloat(box.style.getPropertyValue("--needed"));
    // Margins shift a little with the height, so small changes could go on for ever.
    if (box.dataset.sized && !(Math.abs(needed - before) < 6)) box.style.setProperty("--needed", `${needed}px`);
  };
})();
