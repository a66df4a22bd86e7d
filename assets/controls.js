// Buttons, fields and sliders: each one only changes the address.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const callbacks = ((window.dash_clientside ??= {}).deck ??= {});

  let hiding;
  deck.toast = (content, seconds = 5) => {
    const toast = document.getElementById("toast");
    toast.replaceChildren(...[content].flat());
    toast.hidden = !content;
    clearTimeout(hiding);
    if (seconds) hiding = setTimeout(() => (toast.hidden = true), seconds * 1000);
  };

  deck.offer = (text, label, act) => {
    deck.toast([text, deck.element("button", { className: "small", onclick: () => (deck.toast(""), act()) }, label)], 12);
  };

  // Children given as strings stay text.
  deck.element = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };

  // Some changes restate other settings, as "Explore inside" does. Drawn before the last change, they would undo it,
  // so they wait for the page to catch up and are then read from their redrawn control.
  const restates = (changes) => Object.entries(changes).some(([key, value]) => Array.isArray(value) || (value && ["within", "pin"].includes(key)));
  let queue = Promise.resolve();
  const apply = (control, read, options) => {
    if (!restates(read(control))) return deck.go(read(control), options);
    const slot = control.parentElement.closest("[id]").id, label = (one) => one.ariaLabel ?? one.textContent, wanted = label(control);
    const alike = () => [...(document.getElementById(slot)?.querySelectorAll(control.tagName) ?? [])].filter((one) => label(one) === wanted);
    const place = alike().indexOf(control);
    queue = queue.then(deck.whenDrawn).then(() => alike()[place] && deck.go(read(alike()[place]), options)).catch(console.error);
  };

  document.addEventListener("click", (event) => {
    const target = event.target.closest("[data-set], [data-path], [data-action], [data-address]");
    for (const menu of document.querySelectorAll(".menu[open]")) if (target || !menu.contains(event.target)) menu.open = false;
    if (!target || (target.href && (event.ctrlKey || event.metaKey || event.shiftKey))) return;
    event.preventDefault();
    if (document.activeElement.matches(".typed input")) document.activeElement.blur(); // a tap leaves what was typed unsent
    if (target.dataset.action) deck.actions[target.dataset.action](target);
    else if (target.dataset.address) deck.go({}, { url: deck.base() + target.dataset.address.slice(1) });
    else apply(target, (button) => JSON.parse(button.dataset.set ?? "{}"), { path: target.dataset.path });
    if (target.dataset.toast) deck.toast(target.dataset.toast);
    bound = target.dataset.scroll;
    deck.keepInView();
    if (bound) deck.whenDrawn().then(deck.keepInView); // the click may be what brings the panel out
    if (target.dataset.blur) target.blur();
  });

  // Escape closes one thing: whatever is open, or else the selection.
  addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    const menu = document.querySelector(".menu[open]");
    if (menu) (menu.open = false), menu.querySelector("summary").focus();
    else if (!document.querySelector('dialog[open], [aria-expanded="true"]') && !event.target.closest("input, select, textarea")) deck.actions.unselect();
  }, true);

  // A panel that was asked for is kept in view while the page grows, until the reader takes over.
  let bound = null;
  deck.keepInView = () => bound && document.getElementById(bound)?.scrollIntoView({ behavior: "smooth" });
  new ResizeObserver(deck.keepInView).observe(document.body);
  for (const input of ["wheel", "pointerdown", "keydown", "popstate"]) addEventListener(input, () => (bound = null), { passive: true });

  // The user has changed this control, so what the server last sent for it is no longer what is shown.
  const touched = (control) => delete deck.have[control.parentElement.id];

  const slid = (event) => {
    const slider = event.target.closest("[data-stops]"), control = event.target.closest("[data-key]");
    if (!slider) return false;
    const value = JSON.parse(slider.dataset.stops)[event.target.value];
    touched(control);
    deck.set(`input-${control.dataset.key}`, { value: String(value) });
    deck.held = control.parentElement.id;
    deck.scrub({ [control.dataset.key]: value });
    return true;
  };
  document.addEventListener("input", slid);

  // The other names come from the address, so two quick renames both hold.
  const rename = ({ anchor, entries }, name) => {
    const replaced = (entry) => JSON.parse(entries).includes(entry) || entry.startsWith(`${anchor}:`);
    const names = deck.params().getAll("name").filter((entry) => !replaced(entry));
    if (name) names.push(`${anchor}:${name}`);
    deck.go({ name: names.length ? names : null });
  };

  document.addEventListener("change", (event) => {
    const control = event.target.closest("[data-key]");
    if (slid(event)) {
      deck.held = null;
      deck.endScrub();
    } else if (event.target.matches("select[data-changes]")) {
      const chosen = event.target.selectedIndex;
      apply(event.target, (menu) => JSON.parse(menu.options[chosen].value));
    } else if (event.target.closest("[data-anchor]")) {
      rename(event.target.closest("[data-anchor]").dataset, event.target.value.trim());
    } else if (event.target.closest("[data-search]")) {
      deck.go({ find: event.target.value.trim() || null });
    } else if (control && event.target.id === `input-${control.dataset.key}`) {
      touched(control);
      deck.go({ [control.dataset.key]: event.target.value.trim() || null });
    }
  });

  // Dash also reports a dropdown when it is drawn, so act only on a value that is not the one sent.
  callbacks.chosen = () => {
    for (const { prop_id, value } of window.dash_clientside.callback_context.triggered) {
      const key = prop_id.match(/"setting":"(.+?)"/)?.[1];
      if (!(key in deck.values) || value == null || JSON.stringify(value) === JSON.stringify(deck.values[key])) continue;
      touched(document.querySelector(`[data-key="${key}"]`));
      deck.go({ [key]: value });
      deck.values[key] = value;
    }
  };

  deck.dialog = (title, ...content) => {
    const dialog = document.getElementById("dialog");
    const close = deck.element("button", { className: "small", onclick: () => dialog.close() }, "Close");
    dialog.ariaLabel = title;
    dialog.replaceChildren(deck.element("div", { className: "row" }, deck.element("strong", {}, title), close), ...content);
    dialog.showModal();
    return dialog;
  };

  const root = document.documentElement, system = matchMedia("(prefers-color-scheme: dark)");
  let saved = {};
  try {
    saved = localStorage;
  } catch {} // a browser may deny it to a frame in a notebook
  if (saved.theme) root.dataset.theme = saved.theme;
  deck.actions.theme = () => {
    const dark = (root.dataset.theme ?? (system.matches ? "dark" : "light")) === "dark";
    saved.theme = root.dataset.theme = dark ? "light" : "dark";
    deck.showFigures({});
  };
  system.addEventListener("change", () => deck.showFigures({}));
})();
