// Work on an upload saves itself. This file tells the server of each change, and offers what it has kept.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const make = (...parts) => deck.element(...parts);
  const button = (className, onclick, ...label) => make("button", { className, onclick }, ...label);
  const isUpload = (id) => /^[0-9a-f]{32}$/.test(id);
  const LONGEST_KEPT_ALIVE = 30_000; // a browser finishes only 64 kB of requests for a closed tab
  const DRAG = 700, IN_THE_BAR = 3;

  // With no answer, it resolves to { lost: true }.
  const ask = async (what, body = "") => {
    const options = { method: "POST", body, keepalive: body.length < LONGEST_KEPT_ALIVE };
    const answer = await fetch(`${deck.base()}api/work/${what}`, options).then((sent) => sent.json()).catch(() => ({ lost: true }));
    if (answer.message) deck.toast(answer.message, 15);
    return answer;
  };

  const ago = (seconds) => {
    const passed = Date.now() / 1000 - seconds;
    if (passed > 7 * 86400) return new Date(seconds * 1000).toLocaleDateString("en-GB", { dateStyle: "medium" });
    const [unit, size] = [["day", 86400], ["hour", 3600], ["minute", 60]].find(([, size]) => passed >= size) ?? [];
    return unit ? new Intl.RelativeTimeFormat("en").format(-Math.floor(passed / size), unit) : "just now";
  };

  // The bar under the header. It may be asked for before the page is there.
  let parts = [];
  const say = (...content) => {
    parts = content.length ? [...content, make("button", { className: "link close", ariaLabel: "Dismiss", onclick: () => say() }, "×")] : [];
    document.getElementById("work")?.replaceChildren(...parts);
  };
  const text = (first, work) => make("span", { className: "said" }, first, " ", make("span", { className: "aside" }, `${work.holds} · ${ago(work.saved)}`));
  const entry = (work, chosen = () => {}) =>
    button("entry", () => (chosen(), resume(work)), make("strong", {}, work.file), make("span", {}, work.holds), make("span", {}, ago(work.saved)));

  // A visit lasts while this tab stays with one file. It begins at a link, or as one's own by a choice.
  let visit, timer = null, number = 0, arriving = null;
  const arrive = ({ own = false, chosen = own } = {}) => {
    const line = crypto.getRandomValues(new Uint32Array(3)).reduce((all, part) => all + part.toString(36), "");
    const params = deck.params();
    visit = { line, own, data: params.get("data"), began: params.toString(), changed: new Set(chosen ? ["data"] : []), unheard: true, offers: true };
    visit.seen = new Set([visit.began]);
  };

  const send = async (drawn = false) => {
    clearTimeout(timer);
    timer = null;
    const params = deck.params(), from = visit, search = params.toString(), changed = [...visit.changed];
    if (!isUpload(visit.data) || params.get("data") !== visit.data || params.has("lesson")) return;
    const path = deck.path().replace(/(.)\/$/, "$1"), { line, own, began } = visit, sent = ++number;
    if (!/^\/[a-z-]{0,40}$/.test(path)) return;
    if (drawn) visit.unheard = false;
    const answer = await ask("follow", JSON.stringify({ line, own, began, changed, path, search, drawn, number: sent }));
    if (answer.lost) return void (from.unheard = true); // the page is drawn again when the server is back
    if (from !== visit || sent !== number || search !== deck.params().toString()) return;
    if (!answer.message) visit.changed.clear();
    if (answer.saved) Object.assign(visit, { own: answer.own, began: search });
    if (answer.as_they_were) deck.go({}, { url: deck.address(path, new URLSearchParams(answer.as_they_were)), replace: true });
    if (answer.other && visit.offers && !params.has("present")) offer("You have saved work on this file.", answer.other);
    visit.offers = false;
  };
  const offer = (first, work) => say(text(first, work), button("small", () => resume(work), "Open it"));

  // After each change of the address by the page's own controls.
  deck.moved = (before, changes, { url, replace }) => {
    const was = deck.params(new URL(before)), now = deck.params();
    if (arriving || was.get("data") !== now.get("data") || was.has("lesson")) {
      arrive(arriving ?? { own: Boolean(changes.data) });
      if (!arriving) say();
      arriving = null;
      return send();
    }
    if (!isUpload(visit.data)) return say();
    visit.seen.add(was.toString()).add(now.toString());
    const differs = (key) => String(was.getAll(key)) !== String(now.getAll(key));
    for (const key of url ? [...was.keys(), ...now.keys()] : Object.keys(changes)) if (differs(key)) visit.changed.add(key);
    // The bar is out of date after a change, but waits for another page so that no control moves under the hand.
    if (new URL(before).pathname === location.pathname) visit.outdated = true;
    else if (visit.outdated) say();
    visit.unheard = true;
    if (replace && !url) timer ??= setTimeout(send, DRAG);
    else send();
  };

  // The server may have rewritten the address, and only now are there clusters to keep.
  new MutationObserver(() => {
    if (!document.getElementById("work")?.firstChild) document.getElementById("work")?.replaceChildren(...parts);
    if (document.body.dataset.state === "ready" && visit.unheard) send(true);
  }).observe(document.body, { attributeFilter: ["data-state"] });
  for (const leaving of ["pagehide", "visibilitychange"]) addEventListener(leaving, () => timer && send());

  // Back is no change, or leaving the app by it would undo the work.
  addEventListener("popstate", () => {
    clearTimeout(timer);
    timer = null;
    if (!visit.seen.has(deck.params().toString())) arrive(), say();
    else visit.changed.clear(), (visit.unheard = false);
  });

  const open = (path, search, replace) => {
    const url = deck.address(path, new URLSearchParams(search));
    if (replace && !document.body.dataset.state) return history.replaceState(null, "", url), arrive({ own: true }); // not drawn yet
    arriving = { own: true };
    deck.go({}, { url, path, replace });
  };
  const resume = (work, { path = work.path, replace = false } = {}) => {
    open(path, work.search, replace);
    if (work.bare) return say();
    const afresh = () => {
      open(deck.path() === "/data" ? "/data" : "/", { data: work.data });
      visit.offers = false;
      offer("Started afresh. The earlier work stays under Recent.", work);
    };
    say(text(`Your work on ${work.file} is back.`, work), button("small", afresh, "Start afresh"));
  };

  // Choosing a file, with no settings of its own, brings back the work on it.
  deck.chosen = ({ data, ...others }) => isUpload(data) && Object.values(others).every((value) => value === null);
  deck.reopen = async (changes, path) => {
    const { work } = await ask(`latest/${changes.data}`);
    if (work && !work.bare) return resume(work, path === "/data" ? { path } : {});
    arriving = { own: true };
    say();
    deck.go(changes, { path, asked: true });
  };

  // Settings that came with a file are kept as a link's would be: beside one's own work on the same rows.
  deck.land = (search) => {
    arriving = { chosen: true };
    say();
    deck.go({}, { path: "/", url: deck.address("/", new URLSearchParams(search)) });
  };

  deck.actions.recent = async () => {
    const { work } = await ask("recent");
    if (!work) return;
    const row = (one) => {
      const discard = async () => {
        if (!confirm(`Remove this work on ${one.file} (${one.holds})? The file stays.`)) return;
        const { lost, message } = await ask(`discard/${one.data}/${one.line}`);
        if (!lost && !message) item.remove(), say();
      };
      const item = make("li", {}, entry(one, () => dialog.close()), button("link", discard, "Remove"));
      return item;
    };
    const hint = make("p", { className: "hint" }, "Work on a file of yours saves itself: its reading, roles, settings, names and edits.");
    const dialog = deck.dialog("Recent work", work.length ? make("ul", { className: "recent" }, ...work.map(row)) : make("p", {}, "Nothing yet."), hint);
  };

  arrive();
  const opening = location.href, first = visit;
  if (location.hash === "#resume" && isUpload(visit.data)) { // from `clusterdeck FILE`
    history.replaceState(null, "", location.href.split("#")[0]);
    first.offers = false;
    ask(`latest/${visit.data}`).then(({ work }) => visit === first && work && resume(work, { replace: true }));
  } else if (!deck.params().size) {
    ask("recent").then(({ work = [] }) => {
      // For each file, what choosing it would bring back.
      const best = (one) => one === (work.find((other) => other.data === one.data && other.own) ?? work.find((other) => other.data === one.data));
      const shown = work.filter(best).slice(0, IN_THE_BAR);
      if (!shown.length || location.href.split("?")[0] !== opening.split("?")[0] || deck.params().has("data")) return;
      say(make("span", { className: "aside" }, "Recent"), make("div", { className: "entries" }, ...shown.map((one) => entry(one))), button("link", deck.actions.recent, "All"));
    });
  }
})();
