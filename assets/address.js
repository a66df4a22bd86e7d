// The address is the state. This file keeps it, asks the server to draw it, and waits for slow steps.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const callbacks = ((window.dash_clientside ??= {}).deck ??= {});
  const set = (deck.set = (id, props) => window.dash_clientside.set_props(id, props));
  deck.base = () => JSON.parse(document.getElementById("_dash-config").textContent).requests_pathname_prefix;
  deck.path = () => "/" + location.pathname.slice(deck.base().length);
  deck.have = {}; // a hash of each part on screen, so that the server sends only what differs
  deck.values = {};

  let clears = {}, frame = null, stopped = {}, jobs = [], table = null, exporting = "", suggested = null;
  let left = null; // the method that was showing before a look at the methods' own pages
  let number = 0, askedAt = 0, again = false, offline = false, heardAt = 0;

  // One request at a time; changes made meanwhile are drawn together by the next.
  const draw = (deck.draw = () => {
    document.body.dataset.state = "drawing";
    if (askedAt) return void (again = true);
    const params = new URLSearchParams(location.search);
    const rows = [...params].filter(([key]) => key === "data" || key.startsWith("read.")).join();
    if (rows !== table) deck.selection = null;
    table = rows;
    [askedAt, again] = [Date.now(), false];
    set("address", {
      data: {
        number: ++number, path: deck.path(), search: location.search, frame, stopped,
        have: { ...deck.have }, selection: deck.toBase64(deck.selection), umap: deck.umapOnScreen(), export: exporting,
      },
    });
  });

  const address = (path, params) => {
    const search = params.toString().replaceAll("%2C", ",").replaceAll("%3A", ":");
    return deck.base() + path.slice(1) + (search && "?" + search);
  };

  const changed = (changes, path) => {
    const params = new URLSearchParams(location.search);
    // Tuning a suggestion, or opening its method's page, starts from the suggested values.
    const own = suggested && (path === suggested.page || Object.keys(changes).some((key) => key.startsWith(`${suggested.changes.method}.`)));
    if (own) changes = { ...suggested.changes, ...changes };
    if (path !== deck.path() || "data" in changes) for (const key of ["lesson", "step", "reveal"]) params.delete(key);
    for (const [key, value] of Object.entries(changes)) {
      if (params.get(key) !== String(value)) for (const other of clears[key] ?? []) params.delete(other);
    }
    if (path !== deck.path()) for (const key of ["branch", "find", "only", "page", "profiles"]) params.delete(key);
    for (const [key, value] of Object.entries(changes)) {
      params.delete(key);
      if (value !== null) for (const item of [value].flat().length ? [value].flat() : [""]) params.append(key, item);
    }
    return address(path, params);
  };

  deck.go = (changes, { path = deck.path(), replace = false, url } = {}) => {
    if (url || Object.keys(changes).length) left = null;
    url ??= changed(changes, path);
    if (path !== deck.path()) scrollTo(0, 0), deck.toast("");
    const before = location.href, after = new URL(url, before).searchParams;
    if (new URLSearchParams(location.search).has("name") && !after.has("name") && Object.keys(changes).some((key) => key in clears)) {
      deck.offer("The names were cleared, since the rows are different.", "Undo", () => deck.go({}, { url: before }));
    }
    history[replace || url === location.pathname + location.search ? "replaceState" : "pushState"](null, "", url);
    stopped = {};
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
    [stopped, left] = [{}, null];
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

  callbacks.drawn = (drawn) => {
    if (drawn.failed) {
      askedAt = 0;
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
      deck.forgetFigures();
    }
    const current = !again && drawn.number === number;
    askedAt = 0;
    if (current) {
      deck.values = drawn.values;
      suggested = drawn.suggested;
      deck.pinned = drawn.pinned;
      document.title = drawn.title;
      const params = new URLSearchParams(drawn.search);
      if (params.get("method") !== new URLSearchParams(location.search).get("method")) {
        history.replaceState(null, "", address(deck.path(), params));
      }
      document.documentElement.classList.toggle("present", params.get("present") === "1");
      for (const link of document.querySelectorAll("nav a")) {
        link.href = changed({}, link.dataset.path);
        link.ariaCurrent = link.dataset.path === frame ? "page" : null;
        if (link.ariaCurrent) link.parentElement.scrollLeft = link.offsetLeft - link.parentElement.offsetLeft - 120;
      }
    }
    const figures = {};
    for (const [slot, [hash, json]] of Object.entries(drawn.slots)) {
      // A control that has moved on since this was asked must not be pulled back.
      if (slot.startsWith("control-") && document.getElementById(slot)?.firstChild && (!current || slot === deck.held)) continue;
      deck.have[slot] = hash;
      if (slot.startsWith("graph:")) figures[slot.slice(6)] = json;
      else set(slot, JSON.parse(json));
    }
    deck.showFigures(figures, drawn.highlight);
    if (!current) return draw();
    if (drawn.export) {
      exporting = "";
      if (drawn.export.failed) deck.toast(drawn.export.failed, 15);
      else deck.element("a", { href: deck.base() + drawn.export.url, download: "" }).click();
    }
    waitFor(drawn.jobs);
    document.body.dataset.state = drawn.jobs.length ? "waiting" : "ready";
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
    deck.actions.retry();
  };
  deck.actions.retry = () => deck.go({}, { replace: true });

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
