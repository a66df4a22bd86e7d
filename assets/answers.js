// An answer that lands out of view gets a bar in view, which leads to it.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const GLIMPSE = 70; // pixels of a panel that tell the reader that it is there

  // A side column scrolls by itself, so it can hide a panel too.
  const inView = (element) => {
    const { top, bottom } = element.getBoundingClientRect(), column = element.closest(".beside")?.getBoundingClientRect();
    const from = Math.max(0, document.querySelector("header").getBoundingClientRect().bottom, column?.top ?? 0);
    const to = Math.min(innerHeight, column?.bottom ?? innerHeight);
    return Math.min(bottom, to) - Math.max(top, from) >= Math.min(GLIMPSE, bottom - top - 1);
  };

  // A row or a selection has the bar for as long as it lasts; the map, from a change of its result until it is seen.
  const said = new WeakMap();
  let latest = null;
  const heading = (panel) => panel.querySelector(panel.id === "panel-map" ? ".headline" : "strong");
  const words = (panel) => [...(panel.id === "panel-map" ? [heading(panel).firstChild] : panel.querySelectorAll(".top > :first-child > :is(strong, .aside)"))]
    .map((part) => part.textContent).filter(Boolean).join(" · ");
  const outOfView = () => {
    const panels = [...document.querySelectorAll(":is(.answer-panel, #panel-map):not(.gone, .fresh)")].filter(heading);
    for (const panel of panels) {
      const now = heading(panel).textContent, isMap = panel.id === "panel-map";
      if (now !== said.get(panel) && !(isMap && (!said.has(panel) || said.get(panel).endsWith("…")))) latest = panel;
      said.set(panel, now);
    }
    if (latest?.id === "panel-map" && inView(latest)) latest = null;
    const shown = panels.includes(latest) ? latest : panels.find((panel) => panel.id !== "panel-map");
    return shown && !inView(shown) ? shown : null;
  };

  let leading = "";
  const update = () => {
    const bar = document.getElementById("answer"), panel = outOfView(), make = deck.element;
    const arrow = panel?.getBoundingClientRect().top < innerHeight / 2 ? "↑" : "↓", text = panel ? words(panel) : "";
    if (leading === (leading = panel ? panel.id + text + arrow : "")) return;
    document.body.classList.toggle("answering", Boolean(panel));
    if ((bar.hidden = !panel)) return;
    const own = () => panel.querySelector('[data-action="unselect"], [data-set=\'{"row": null}\']');
    const show = () => panel.scrollIntoView({ behavior: "smooth", block: panel.closest(".beside") && innerWidth > 900 ? "nearest" : "start" });
    const close = () => (own() ? own().click() : ((latest = null), update()));
    bar.replaceChildren(
      make("span", {}, text),
      make("button", { className: "primary", onclick: show }, `${panel.id === "panel-map" ? "Show the map" : "Show"} ${arrow}`),
      make("button", { className: "plain", onclick: close }, own()?.textContent ?? "Close"),
    );
  };

  let due = 0;
  deck.lookForAnswers = () => (due ||= requestAnimationFrame(() => ((due = 0), update())));
  for (const change of ["scroll", "resize"]) addEventListener(change, deck.lookForAnswers, { capture: true, passive: true });
  new ResizeObserver(deck.lookForAnswers).observe(document.body);
})();
