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
    request.onload = async () => {
      if (request.status !== 200) return failed(request.response?.message ?? `The upload was refused (${request.status}).`);
      if (deck.path() === "/apply") return deck.toast(""), deck.go({ new: request.response.id });
      const before = location.href, worked = deck.params().has("data") || deck.params().has("name");
      deck.toast("");
      const { id, analysis } = request.response;
      if (analysis) deck.land(analysis); // a .deck brings all its settings
      else await deck.go({ data: id, method: null, ...changes }, { path });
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
    if (!confirm("Delete this file and everything computed from it or saved of it? Links to it will stop working.")) return;
    const answer = await fetch(`${deck.base()}api/uploads/${button.dataset.upload}`, { method: "DELETE" }).catch(() => null);
    if (answer?.ok) deck.go({ [button.dataset.setting ?? "data"]: null }, { replace: true });
    deck.toast(answer?.ok ? "The file was deleted." : (await answer?.json().catch(() => null))?.message ?? "The file could not be deleted."); // in place of any Undo
  };

  // Takes [path, file] pairs. Several pictures travel as one zip, with only the names of any other files.
  const open = async (files) => {
    const { limit, pictures } = picker().dataset, endings = pictures.split(" ");
    const isPicture = (path) => endings.some((ending) => path.toLowerCase().endsWith(ending));
    const tops = new Set(files.map(([path]) => path.includes("/") && path.split("/")[0])), loose = tops.size === 1 && tops.has(false);
    files = files.filter(([path]) => loose || !path.includes("/."));
    const count = files.filter(([path]) => isPicture(path)).length;
    if (loose && count < 2) return deck.upload((files.find(([path]) => !isPicture(path)) ?? files[0])[1]);
    if (!count) return deck.toast("The folder holds no pictures. To cluster a table in it, choose that file.", 15);
    const entries = files.map(([path, file]) => [path, isPicture(path) ? file : new Blob()]);
    if (entries.reduce((sum, [, file]) => sum + file.size, 0) > limit) {
      return deck.toast(`These pictures are over the limit of ${limit / 1e6} MB. The command “clusterdeck FOLDER” takes more.`, 15);
    }
    const bar = deck.element("progress", { max: 1, value: 0, ariaLabel: "Packing" });
    deck.toast([`Packing ${count} pictures`, bar], 0);
    const parts = await deck.zip(entries, (share) => (bar.value = share));
    deck.upload(new File(parts, (tops.size === 1 && [...tops][0]) || `${count} pictures`));
  };

  deck.actions.upload = () => picker().click();
  deck.actions.folder = () => document.getElementById("folder").click();
  document.addEventListener("change", ({ target }) => {
    if (!target.matches("#file, #folder") || !target.files.length) return;
    open(Array.from(target.files, (file) => [file.webkitRelativePath || file.name, file]));
    target.value = "";
  });

  const filesIn = async (entry) => {
    if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((done) => entry.file(done, () => done(new Blob())))]];
    const reader = entry.createReader(), found = [];
    // A folder's entries come a hundred at a time.
    for (let some; (some = await new Promise((done, fail) => reader.readEntries(done, fail))).length; ) {
      found.push(await Promise.all(some.filter(({ name }) => !name.startsWith(".")).map(filesIn)));
    }
    return found.flat(2);
  };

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
    const entries = Array.from(event.dataTransfer.items, (item) => item.webkitGetAsEntry()).filter(Boolean);
    if (!entries.some((entry) => entry.isDirectory)) return open(Array.from(event.dataTransfer.files, (file) => [file.name, file]));
    Promise.all(entries.map(filesIn)).then((found) => open(found.flat()), () => deck.toast("The folder could not be read.", 15));
  });
})();
