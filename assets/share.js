// The Share dialog: a link to what is on screen, and its QR code.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const PATIENCE = 4000; // milliseconds

  // The link with every `auto` written out; or, with no answer from the server, the address as it stands.
  const shareable = () => {
    const asked = deck.whenDrawn().then(async () => {
      const answer = await deck.post("api/share", location.origin + deck.address(deck.path(), new URLSearchParams(deck.pinned ?? deck.params())));
      return answer.json();
    });
    const silence = new Promise((_, reject) => setTimeout(reject, PATIENCE));
    const notes = ["The server is not answering, so this is the page's own address. It will work once the server is back."];
    return Promise.race([asked, silence]).catch(() => ({ link: location.href, notes }));
  };

  deck.actions.share = async () => {
    const make = deck.element, shared = await shareable();
    const field = make("input", { value: shared.link, readOnly: true, ariaLabel: "Link", onfocus: () => field.select() });
    const copy = make("button", { className: "primary", autofocus: true }, "Copy link");
    copy.onclick = () => {
      field.select();
      // The newer clipboard does not exist on plain http, as in a classroom.
      if (document.execCommand("copy")) copy.textContent = "Copied";
    };
    const on = document.documentElement.classList.contains("present");
    const project = make("button", { className: "link" }, on ? "Leave projector mode" : "Projector mode");
    const dialog = deck.dialog(
      "Share this picture",
      shared.code ? make("img", { src: shared.code, alt: "The link as a QR code", className: "code" }) : "",
      make("div", { className: "row" }, field, copy),
      ...shared.notes.map((text) => make("p", { className: "note warning" }, text)),
      project,
    );
    project.onclick = () => (dialog.close(), deck.go({ present: on ? null : 1 }));
  };
})();
