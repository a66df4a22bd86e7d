// A button in a panel can lead to a folded control.
(() => {
  const deck = (window.deck ??= { actions: {} });
  deck.actions.unfold = (button) => {
    const control = document.querySelector(`[data-key="${button.dataset.control}"]`), fold = control.closest("details");
    fold.open = true;
    fold.scrollIntoView({ block: "nearest" });
    control.querySelector("button").focus();
  };
})();
