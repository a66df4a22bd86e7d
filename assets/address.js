// The address is the state. This file keeps it, asks the server to draw it, and waits for slow steps.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const callbacks = ((window.dash_clientside ??= {}).deck ??= {});
  const set = (deck.set = (id, props) => window.dash_clientside.set_props(id, props));
  deck.base = () => JSON.parse(document.getElementById("_dash-config").textContent).requests_pathname_prefix;
  deck.path = () => "/" + location.pathname.slice(deck.base().length);
  deck.post = (path, body) => fetch(deck.base() + path, { method: "POST", body });
  deck.have = {}; // a hash of each part on screen, so that the server sends only what differs
  deck.values = {};

  // Servers and proxies refuse a long query, and are never sent what follows a #.
  const LONGEST_QUERY = 7000;
  deck.params = (url = location) => new URLSearchParams(url.search || (url.hash.includes("=") ? url.hash.slice(1) : ""));
  const address = (deck.address = (path, params) => {
    const search = params.toString().replaceAll("%2C", ",").replaceAll("%3A", ":");
    return deck.base() + path.slice(1) + (search && (search.length > LONGEST_QUERY ? "#" : "?") + search);
  });
  const reading = (params) => new URLSearchParams([...params].filter(([key]) => key === "data" || key === "per" || key.startsWith("read."))).toString();

  let clears = {}, kept = {}, frame = null, stopped = {}, jobs = [], exporting = "", suggested = null;
  let left = null; // the method that was showing before a look at the methods' own pages
  let lastRead = null; // the last address whose table could be read: its columns are those that the settings name
  let number = 0, askedAt = 0, again = false, offline = false, heardAt = 0, painting = 0;

  // What nobody asked for (the verdict) is fetched only once the page has rested, and with no sign of waiting.
  // Each request keeps its job alive for two seconds. Their number is bounded, since a failure is not reported.
  const REST = 1000, RECHECK = 600, MOST_RECHECKS = 25;
  let resting = null, rechecks = 0;
  const rest = () => {
    if (rechecks < MOST_RECHECKS) resting = setTimeout(() => (dragging || deck.held ? rest() : ask(true)), rechecks ? RECHECK : REST);
  };

  // One request at a time; changes made meanwhile are drawn together by the next.
  const draw = (deck.draw = () => {
    document.body.dataset.state = "drawing";
    ask(false);
  });
  const ask = (idle) => {
    clearTimeout(resting);
    rechecks = idle ? rechecks + 1 : 0;
    if (askedAt) return void (again = true);
    const params = deck.params(), readAs = lastRead ? reading(deck.params(lastRead)) : "";
    [askedAt, again] = [Date.now(), false];
    set("address", {
      data: {
        number: ++number, path: deck.path(), search: params.toString(), read_as: readAs === reading(params) ? "" : readAs, frame, stopped,
        have: { ...deck.have }, umap: deck.umapOnScreen(), export: exporting, edit: deck.edit, idle,
      },
    });
  };

  // Resolves once the page shows the present address, though parts of it may still wait for a job.
  deck.whenDrawn = async () => {
    while (askedAt || !number || painting) await new Promise(requestAnimationFrame);
  };
  const paint = async () => {
    painting++;
    for (let frames = 3; frames; frames--) await new Promise(requestAnimationFrame); // Dash and Plotly take a frame each
    painting--;
    deck.lookForAnswers();
  };

  const changed = (changes, path) => {
    const params = deck.params(), texts = (value) => (value == null ? [] : [value].flat().map(String));
    // Tuning a suggestion, or opening its method's page, starts from the suggested values.
    const own = suggested && (path === suggested.page || Object.keys(changes).some((key) => key.startsWith(`${suggested.changes.method}.`)));
    if (own) changes = { ...suggested.changes, ...changes };
    if (path !== deck.path() || "data" in changes) for (const key of ["lesson", "step", "reveal"]) params.delete(key);
    // Choosing what is already on clears nothing.
    const now = (key) => (params.has(key) || changes[key] === null ? params.getAll(key) : texts(deck.values[key]));
    const moved = Object.keys(changes).filter((key) => JSON.stringify(now(key)) !== JSON.stringify(texts(changes[key])));
    // A selection that names a cluster lasts as long as a branch would. A lasso's rows outlast any fit.
    const clear = (key) => {
      params.delete(key);
      if (key === "branch" && !params.get("select")?.startsWith("rows.")) params.delete("select");
    };
    for (const key of moved) clears[key]?.forEach(clear);
    if (path !== deck.path()) ["branch", "sort", "sort.order", "find", "only", "page", "profiles", "new", "zoom", "isolate"].forEach(clear);
    for (const [key, value] of Object.entries(Object.assign({}, ...moved.map((key) => kept[key]), changes))) {
      params.delete(key);
      if (value !== null) for (const item of texts(value).length ? texts(value) : [""]) params.append(key, item);
    }
    return address(path, params);
  };

  deck.offerUndo = (text, url) => deck.offer(text, "Undo", () => deck.go({}, { url }));

  deck.go = (changes, { path = deck.path(), replace = false, url, asked } = {}) => {
    if (!asked && deck.chosen(changes)) return deck.reopen(changes, path);
    if (!url && !deck.mayRefit(changes, path)) return (deck.held = null), draw(); // the control goes back
    if (url || (Object.keys(changes).length && !replace)) left = null;
    if (url || "data" in changes) lastRead = null;
    const before = location.href, after = new URL(url ?? changed(changes, path), before);
    if (path !== deck.path()) deck.toast("");
    if (path !== deck.path() || "part" in changes) scrollTo(0, 0);
    // Other data clears the names, and so does leaving a part. Going into one keeps them for the way back.
    const otherRows = ("data" in changes || "part" in changes) && typeof changes.part !== "string";
    if (otherRows && deck.params().getAll("name").some((name) => !deck.params(after).has("name", name))) {
      deck.offerUndo("The names were cleared, since the rows are different.", before);
    }
    history[replace || after.href === before ? "replaceState" : "pushState"](null, "", after);
    deck.moved(before, changes, { url, replace });
    draw();
  };

  // A whole drag is one step of the history. Browsers limit how often the address may change.
  let dragging = false, latest = null, timer = null;
  const flush = () => {
    timer = null;
    if (!latest) return;
    deck.go(latest, { replace: dragging });
    [dragging, latest, timer] = [true, null, setTimeout(flush, 120)];
  };
  deck.scrub = (changes) => {
    latest = changes;
    if (!timer) flush();
  };
  deck.endScrub = () => {
    clearTimeout(timer);
    flush();
    dragging = false;
    draw();
  };

  addEventListener("popstate", () => {
    [left, lastRead] = [null, null];
    deck.endHover();
    draw();
  });

  const waitFor = (keys) => {
    if (keys.length || jobs.length) set("wanted", { data: [...keys, number] });
    if (!jobs.length) callbacks.progress({ stage: "Working", fraction: null, seconds: 0 });
    [jobs, heardAt] = [keys, Date.now()];
    document.body.classList.toggle("working", keys.length > 0);
  };

  callbacks.start = (table) => {
    clears = table;
    setTimeout(draw);
  };

  // An answer waits while a button is held down, or it could move the button from under the click.
  let pressed = null;
  addEventListener("pointerdown", (event) => (pressed ??= event.target.closest?.("button, a, summary") && []), true);
  for (const ending of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
    addEventListener(ending, () => setTimeout(() => {
      const [drawn] = pressed ?? [];
      pressed = null;
      if (drawn) callbacks.drawn(drawn);
    }));
  }

  const save = async ({ name, path, search, failed }) => {
    if (failed) return deck.toast(failed, 15);
    const answer = await deck.post(path, search).catch(() => null);
    if (answer?.status !== 200) return deck.toast("The file could not be fetched. Export it again.", 15);
    const href = URL.createObjectURL(await answer.blob());
    deck.element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };

  callbacks.drawn = (drawn) => {
    if (pressed && drawn.frame === frame) return void (pressed = [drawn]);
    if (drawn.failed) {
      [askedAt, deck.pinned, deck.edit] = [0, undefined, null];
      waitFor([]);
      document.body.dataset.state = "ready";
      return deck.toast(drawn.failed, 20);
    }
    if (drawn.method) {
      if (left && drawn.frame !== frame && left.title !== drawn.method.title) {
        const { title, name } = left;
        deck.offer(`Showing ${drawn.method.title}, from the last page.`, `Back to ${title}`, () => deck.go({ method: name }));
      }
      left = drawn.method;
    }
    if (drawn.frame !== frame) {
      [frame, deck.have] = [drawn.frame, {}];
      deck.endHover();
      deck.forgetFigures();
    }
    const current = !again && drawn.number === number;
    askedAt = 0;
    if (current) {
      deck.values = drawn.values;
      ({ suggested, kept } = drawn);
      // A job stays stopped for as long as the page would ask for it.
      stopped = Object.fromEntries(Object.entries(stopped).filter(([key]) => drawn.stopped.includes(key)));
      deck.pinned = drawn.pinned;
      deck.refit = drawn.refit;
      document.title = drawn.title;
      const params = new URLSearchParams(drawn.search);
      // The server adds a page's own method, and carries settings over to another reading of the file.
      if (params.toString() !== deck.params().toString()) history.replaceState(null, "", address(deck.path(), params));
      if (drawn.lost) deck.offerUndo(drawn.lost, lastRead);
      if (drawn.read) lastRead = new URL(location);
      document.documentElement.classList.toggle("present", params.get("present") === "1");
      for (const link of document.querySelectorAll("nav a")) {
        link.href = changed({}, link.dataset.path);
        link.ariaCurrent = [link.dataset.path, link.dataset.also].includes(frame) ? "page" : null;
      }
      const tuned = document.querySelector("#tune [aria-current]")?.ariaLabel;
      document.querySelector("#tune summary").replaceChildren("Tune", deck.element("span", {}, tuned ? `: ${tuned}` : ""));
    }
    const figures = {};
    for (const [slot, [hash, json]] of Object.entries(drawn.slots)) {
      // A control that has moved on since this was asked must not be pulled back.
      if (slot.startsWith("control-") && document.getElementById(slot)?.firstChild && (!current || slot === deck.held)) continue;
      deck.have[slot] = hash;
      if (slot.startsWith("graph:")) figures[slot.slice(6)] = json;
      else set(slot, JSON.parse(json));
    }
    deck.showFigures(figures, current ? drawn.selection : undefined);
    paint();
    if (!current) return draw();
    if (drawn.edit && deck.edited(drawn.edit)) return;
    if (drawn.export) {
      exporting = "";
      save(drawn.export);
    }
    waitFor(drawn.jobs);
    document.body.dataset.state = drawn.jobs.length ? "waiting" : "ready";
    if (drawn.extras && !drawn.jobs.length) rest();
  };

  callbacks.progress = (progress) => {
    heardAt = Date.now();
    if (!progress?.stage) return;
    document.getElementById("stage").textContent = progress.stage;
    document.getElementById("elapsed").textContent = `${Math.floor(progress.seconds)} s`;
    const bar = document.getElementById("fraction");
    if (progress.fraction === null) bar.removeAttribute("value");
    else bar.value = progress.fraction;
  };

  callbacks.ended = (ended) => {
    Object.assign(stopped, ended.failed);
    if (jobs.length) draw();
  };

  deck.actions.cancel = () => {
    for (const key of jobs) stopped[key] = ["Cancelled.", "Retry, or change a setting.", "", {}];
    waitFor([]);
    draw();
  };
  deck.actions.export = (button) => {
    exporting = button.dataset.format;
    draw();
  };
  deck.actions.retry = () => {
    stopped = {};
    draw();
  };

  // Dash says nothing when a request is lost, so check on a silence and ask again once the server answers.
  setInterval(async () => {
    const silence = Date.now() - (askedAt || (jobs.length ? heardAt : Infinity));
    if (silence < 3000 || document.hidden) return;
    const up = await fetch(deck.base() + "healthz").then((answer) => answer.ok, () => false);
    if (!up) deck.toast("The server is not answering. This page will carry on when it does.", 0);
    else if (offline || silence > 20000) {
      deck.toast("");
      askedAt = 0;
      draw();
    }
    offline = !up;
  }, 2000);
})();
