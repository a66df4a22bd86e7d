// Edits are made by the server, which answers with the address of the edited result.
(() => {
  const deck = (window.deck ??= { actions: {} });
  [deck.edit, deck.refit] = [null, null];

  // `of` names the result that the control was drawn for, so that no edit lands on another.
  const ask = (json, of) => {
    deck.edit = { ...JSON.parse(json), of };
    deck.draw();
  };
  deck.actions.edit = (button) => ask(button.dataset.edit, button.dataset.of);
  document.addEventListener("change", ({ target }) => {
    if (!target.matches("select.edit") || !target.value) return;
    ask(target.value, target.dataset.of);
    target.value = "";
  });

  // Returns whether the address changed.
  deck.edited = ({ failed, changes, done, path }) => {
    const { kind } = deck.edit ?? {}, before = location.href;
    deck.edit = null;
    if (failed) return deck.toast(failed, 10), false;
    deck.go({ ...changes, ...(kind === "move" && { select: null }) }, { path });
    if (kind === "undo") deck.toast(done);
    else deck.offerUndo(done, before);
    return true;
  };

  let declined = 0;
  deck.mayRefit = (changes, path) => {
    const { keys, pages, question } = deck.refit ?? {}, params = deck.params();
    if (!question || "edits" in changes || "data" in changes) return true;
    const differs = (key) => String(changes[key] ?? "") !== String(params.has(key) || changes[key] === null ? params.getAll(key) : deck.values[key] ?? "");
    if (!Object.keys(changes).some((key) => keys.includes(key) && differs(key)) && !pages.includes(path)) return true;
    if (Date.now() < declined + 500) return false; // the rest of one drag
    if (!confirm(question)) return (declined = Date.now()), false;
    deck.refit = null;
    return true;
  };
})();
