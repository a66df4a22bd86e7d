// Files go straight to the server as a stream: read into the tab, a large one would crash it.
(() => {
  const deck = (window.deck ??= { actions: {} });
  const picker = () => document.getElementById("file");

  // Opens the file. Should that fail or be cancelled, `failed` hears why.
  deck.upload = (file, { changes = {}, path, opened = () => {}, failed = (why) => deck.toast(why, 15) } = {}) => {
    const limit = picker().dataset.limit;
    if (file.size > limit) return failed(`${file.name} is over the limit of ${limit / 1e6} MB.`);
    if (picker().dataset.terms && !confirm(`${picker().dataset.terms} Upload ${file.name}?`)) return failed("");
    const request = new XMLHttpRequest(), bar = deck.element("progress", { max: 1, value: 0, ariaLabel: "Upload" });
    const cancel = deck.element("button", { className: "small", onclick: () => request.abort() }, "Cancel");
    deck.toast([`Uploading ${file.name}`, bar, cancel], 0);
    request.open("PUT", `${deck.base()}api/uploads?name=${encodeURIComponent(file.name)}`);
    request.responseType = "json";
    request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
    request.onabort = () => failed("");
    request.onerror = () => failed("The upload was cut off. Try again.");
    request.onload = () => {
      if (request.status !== 200) return failed(request.response?.message ?? `The upload was refused (${request.status}).`);
      const before = location.href, worked = deck.params().has("data") || deck.params().has("name");
      deck.toast("");
      deck.go({ data: request.response.id, method: null, ...changes }, { path });
      if (worked) deck.offerUndo(`Opened ${file.name}.`, before);
      opened();
    };
    request.send(file);
  };

  deck.actions.paste = () => {
    const text = document.getElementById("pasted").value;
    if (text.trim()) deck.upload(new File([text], "pasted.txt"));
    else deck.toast("Paste some cells into the box first.");
  };

  deck.actions.delete = async (button) => {
    if (!confirm("Delete this file and everything computed from it? Links to it will stop working.")) return;
    const answer = await fetch(`${deck.base()}api/uploads/${button.dataset.upload}`, { method: "DELETE" }).catch(() => null);
    if (answer?.ok) deck.go({ data: null }, { replace: true });
    deck.toast(answer?.ok ? "The file was deleted." : (await answer?.json().catch(() => null))?.message ?? "The file could not be deleted."); // in place of any Undo
  };

  deck.actions.upload = () => picker().click();
  document.addEventListener("change", (event) => {
    if (event.target !== picker() || !picker().files.length) return;
    deck.upload(picker().files[0]);
    picker().value = "";
  });

  const hasFile = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!hasFile(event)) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    if (!hasFile(event)) return;
    event.preventDefault();
    document.body.classList.remove("dropping");
    deck.upload(event.dataTransfer.files[0]);
  });
})();
