// Teaching: keys and clickers, the algorithm player, and drawing your own points.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const byId = (id) => document.getElementById(id);

  // The map fills what the lesson's bar leaves of the screen.
  const above = new ResizeObserver(([bar]) => document.documentElement.style.setProperty("--above", `${bar.target.offsetHeight}px`));
  const waiting = setInterval(() => byId("above") && (above.observe(byId("above")), clearInterval(waiting)), 50);

  // Every frame arrives with the figure, so playing asks nothing of the server.
  let show = null, source = null, at = 0, count = 0, timer = null;
  const phone = matchMedia("(max-width: 760px)");
  phone.addEventListener("change", () => move(at));
  const pause = () => {
    clearInterval(timer);
    timer = null;
    if (byId("play")) byId("play").textContent = "Play";
  };
  deck.play = (name, json, figure) => {
    const { frames, styles, upright = {} } = figure.layout.meta;
    if (json !== source) at = 0;
    [source, count] = [json, frames.length];
    delete figure.layout.meta;
    pause();
    show = () => {
      const { looks, traces, text } = frames[at], [points, ...rest] = figure.data;
      const marker = { ...points.marker, color: looks.map((i) => styles[i][0]), symbol: looks.map((i) => styles[i][1]) };
      const layout = { ...figure.layout };
      if (phone.matches) for (const [axis, domain] of Object.entries(upright)) layout[axis] = { ...layout[axis], domain };
      deck.set({ graph: name }, { figure: { data: [...rest, { ...points, marker }, ...traces], layout } });
      deck.set("caption", { children: `${at + 1} / ${count} · ${text}` });
    };
    show();
  };
  const move = (to) => {
    const allowed = byId("play") && show && to >= 0 && to < count;
    if (allowed) (at = to), show();
    return allowed;
  };
  // A walk starts afresh whenever it is come to, even from another step with the same figure.
  let place = null;
  new MutationObserver(() => {
    const params = byId("panel-player") && deck.params(), now = params && `${params.get("lesson")} ${params.get("step")}`;
    if (now === place) return;
    pause();
    if (place && now) move(0);
    [place, at] = [now, 0];
  }).observe(document.body, { childList: true, characterData: true, subtree: true });
  deck.actions.frame = ({ dataset: { by } }) => (pause(), move(by === "end" ? count - 1 : by === "start" ? 0 : at + Number(by)));
  deck.actions.play = () => {
    if (timer) return pause();
    if (at === count - 1) move(0);
    byId("play").textContent = "Pause";
    timer = setInterval(() => move(at + 1) || pause(), Math.max(250, Math.min(1500, 25000 / count)));
  };

  // A clicker sends PageDown and PageUp. Forward plays a frame, then reveals, then goes to the next step.
  document.addEventListener("keydown", (event) => {
    const by = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 }[event.key];
    const typing = event.key.startsWith("Arrow") && event.target.closest("input, select, textarea, [role=listbox], .scroll");
    if (!by || typing || event.altKey || event.metaKey || event.ctrlKey || byId("dialog").open) return;
    const button = document.querySelector(`[data-move="${by}"]`);
    pause();
    const played = move(at + by);
    if (played || button) event.preventDefault();
    if (played || !button || document.body.dataset.state === "drawing") return;
    release(); // or a slider would take the arrows of the next step
    button.click();
  });

  // A control keeps the arrows only while the keyboard is using it. After a click, or Enter, they step again.
  const release = (kinds = "input, .scroll") => document.querySelector("[data-move], #play") && document.activeElement.matches(kinds) && document.activeElement.blur();
  for (const ending of ["pointerup", "click"]) addEventListener(ending, () => setTimeout(release, 0, "[type=range], .scroll"));
  addEventListener("keyup", (event) => event.key === "Enter" && release("aside .typed input"));

  const strokes = []; // kept until they are uploaded, so that closing the dialog loses nothing
  deck.actions.sketch = () => sketch();
  const sketch = (trouble = "") => {
    const make = deck.element, canvas = make("canvas", { width: 900, height: 600, ariaLabel: "A blank plot" });
    const pen = canvas.getContext("2d"), said = make("strong");
    const repaint = () => {
      pen.clearRect(0, 0, 900, 600);
      pen.fillStyle = "#0072B2";
      for (const [x, y] of strokes.flat()) pen.beginPath(), pen.arc(x, y, 6, 0, 7), pen.fill();
      said.textContent = `${strokes.flat().length} points`;
      use.disabled = other.disabled = strokes.flat().length < 3;
    };
    const add = (event, spread) => {
      const reach = spread * Math.sqrt(-2 * Math.log(1 - Math.random())), turn = 2 * Math.PI * Math.random();
      const scale = 900 / canvas.clientWidth;
      strokes.at(-1).push([event.offsetX * scale + reach * Math.cos(turn), event.offsetY * scale + reach * Math.sin(turn)]);
      repaint();
    };
    canvas.onpointerdown = (event) => (strokes.push([]), add(event, 0));
    canvas.onpointermove = (event) => event.buttons && strokes.length && add(event, 16);
    const undo = make("button", { className: "plain", onclick: () => (strokes.pop(), repaint()) }, "Undo");
    // Among the lessons a drawing is for the walk-throughs, and elsewhere for Explore. Both are offered.
    const walk = { path: "/steps", method: "dbscan" }, explore = { path: "/", method: null }, teaching = ["/lessons", "/steps"].includes(deck.path());
    const use = make("button", { className: "primary", onclick: () => send(teaching ? walk : explore) }, "Use these points");
    const other = make("button", { className: "plain", onclick: () => send(teaching ? explore : walk) }, teaching ? "Open in Explore" : "Step through them");
    const hint = make("p", { className: "hint" }, "Click for one point. Drag to spray. ", said);
    const clear = make("button", { className: "plain", onclick: () => ((strokes.length = 0), repaint()) }, "Clear");
    const warning = trouble && make("p", { className: "note warning", role: "alert" }, trouble);
    const dialog = deck.dialog("Draw your own data", hint, canvas, warning, make("div", { className: "row wrap" }, use, other, undo, clear));
    const send = ({ path, method }) => {
      const rows = strokes.flat().map(([x, y]) => `${(x / 100).toFixed(3)},${(6 - y / 100).toFixed(3)}`);
      dialog.close();
      deck.upload(new File([["x,y", ...rows].join("\n")], "drawing.csv"), {
        changes: { scale: "none", features: "x,y", method },
        path,
        opened: () => (strokes.length = 0),
        failed: (why) => (deck.toast(""), sketch(why)),
      });
    };
    repaint();
  };
})();
