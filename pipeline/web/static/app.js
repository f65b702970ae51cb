// The page's frame: it signs in, and shows the view that the address names.
//
// A view is made from the address and the index's summary. It has an `element`, and `update(address)`
// follows the address for as long as the view's name, file and page stay the same. It may have a `close()`.

import { changed, current, go, link } from "./address.js";
import { json, request } from "./api.js";
import { h, put } from "./dom.js";
import { takeFiles } from "./intake.js";
import { mapView } from "./map.js";
import { searchView } from "./search.js";
import { shotsView, sourcesView } from "./sources.js";
import { empty, failure } from "./states.js";
import { count } from "./text.js";
import { topicsView } from "./topics.js";

const VIEWS = {
  sources: sourcesView,
  shots: shotsView,
  topics: topicsView,
  map: mapView,
  search: searchView,
};
const main = document.querySelector("main");
let summary, view, viewKey;

async function route() {
  const address = current();
  if (address.has("token")) return signIn(address.get("token").replaceAll(" ", "+"));
  if (!summary) return start();
  const asked = address.get("view") ?? (address.has("file") ? "search" : "sources");
  const name = Object.hasOwn(VIEWS, asked) ? asked : "sources";
  const key = [name, address.get("file"), address.get("page")].join();
  if (key !== viewKey) {
    const moved = viewKey !== undefined;
    view?.close?.();
    [view, viewKey] = [VIEWS[name](address, summary), key];
    put(main, view.element);
    if (moved) main.focus({ preventScroll: true });
    scrollTo(0, 0);
    drawHeader(name);
    if (moved)
      readSummary().then(
        () => viewKey === key && drawHeader(name),
        () => {},
      );
  }
  view.update(address);
}

/** Show something that has no address, until the next move. */
function interrupt(content) {
  view?.close?.();
  viewKey = null;
  put(main, content);
}

async function readSummary() {
  summary = await json("index");
}

async function start() {
  try {
    await readSummary();
  } catch (error) {
    return error.status === 401 ? askForToken() : interrupt(failure("The index cannot be opened", error));
  }
  route();
}

async function signIn(token) {
  history.replaceState(null, "", changed({ token: null }));
  try {
    const headers = { Authorization: `Bearer ${encodeURI(token)}` }; // a header can't hold every character
    await request("session", {}, { method: "POST", headers });
  } catch (error) {
    return askForToken(error.status === 401 ? "That token was not accepted." : error.message);
  }
  start();
}

function askForToken(problem) {
  const input = h("input", { type: "password", "aria-label": "Token", required: true, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    signIn(input.value.trim());
  };
  const form = h("form", { class: "row", onsubmit }, input, h("button", { class: "primary" }, "Open"));
  const advice = "Open the address that framesift serve printed, or enter its token.";
  interrupt(empty("This server needs a token", problem ?? advice, form));
  input.focus();
}

function drawHeader(shown) {
  const tab = (name, title) => {
    const here = name === shown || (name === "sources" && shown === "shots");
    return h("a", { href: link({ view: name }), "aria-current": here && "page" }, title);
  };
  put(document.querySelector("nav"), [
    tab("sources", "Sources"),
    summary.topics && tab("topics", "Topics"),
    summary.map && tab("map", "Map"),
  ]);
  const { images, videos, keyframes } = summary.counts;
  const counts = [count(images, "still"), count(videos, "video"), count(keyframes, "keyframe")];
  put(document.querySelector("#summary"), [summary.name, ...counts].join(" · "));
  document.querySelector("#choose").hidden = false;
  document.title = `${summary.name} · framesift`;
}

takeFiles({
  limit: () => summary?.upload_limit,
  interrupt,
  // The same file again may be meant for the box that the address still holds.
  done: (file) => (current().get("file") === file.file ? route() : go(link({ file: file.file }))),
});
addEventListener("hashchange", route);
// A link to the present address changes nothing, yet must end an interruption.
addEventListener("click", (event) => viewKey === null && event.target.closest("a") && setTimeout(route));
route();
