// Take a file that is dropped, pasted or picked anywhere on the page, and upload it.

import { json } from "./api.js";
import { h } from "./dom.js";
import { failure, loading } from "./states.js";

const picker = document.querySelector("#picker");
const cover = document.querySelector("#drop-cover");

export function chooseButton(title) {
  return h("button", { onclick: () => picker.click() }, title);
}

/** `interrupt` shows progress and failures, and `done` gets the server's description of the file. */
export function takeFiles({ limit, interrupt, done }) {
  let latest;

  async function take(file) {
    if (!file || !limit()) return;
    latest?.abort();
    const { signal } = (latest = new AbortController());
    interrupt(loading(`Reading ${file.name}…`));
    try {
      if (file.size > limit()) {
        throw new Error(`It is over the limit of ${limit() / 1e6} MB, which --upload-limit raises.`);
      }
      done(await json("uploads", { name: file.name }, { method: "POST", body: file, signal }));
    } catch (error) {
      if (!signal.aborted)
        interrupt(failure(`${file.name} cannot be used`, error, chooseButton("Choose another…")));
    }
  }

  document.querySelector("#choose").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    take(picker.files[0]);
    picker.value = "";
  });
  addEventListener("paste", ({ target, clipboardData }) => {
    // A spreadsheet copies a cell both as text and as a picture.
    if (target.localName !== "input" || !clipboardData.getData("text")) take(clipboardData.files[0]);
  });
  addEventListener("hashchange", () => latest?.abort());
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    cover.hidden = false;
  });
  // The cover itself gets no events while a hit is open.
  addEventListener("dragleave", (event) => event.relatedTarget || (cover.hidden = true));
  addEventListener("drop", (event) => {
    cover.hidden = true;
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    take(event.dataTransfer.files[0]);
  });
}
