// Browse the sources, and the shots or pages of one.

import { changed, go, link, searchLink } from "./address.js";
import { filePath, json } from "./api.js";
import { h } from "./dom.js";
import { filterBar, select } from "./filter.js";
import { chooseButton } from "./intake.js";
import { Panel, empty } from "./states.js";
import { clock, count, position } from "./text.js";
import { PAGE_SIZE, grid, pager, tile } from "./tiles.js";

const INVITATION = "Drop or paste a picture or video anywhere, or open a source below. Then draw a box.";
const KINDS = [
  ["", "Stills and videos"],
  ["stills", "Stills"],
  ["videos", "Videos"],
];

export function sourcesView(_, summary) {
  const [panel, filter, total] = [new Panel(), filterBar(summary.columns), h("h1", {}, "Sources")];
  const narrow = () => go(changed({ name: name.value, kind: kind.value, offset: null }));
  const name = h("input", {
    type: "search",
    "aria-label": "Name",
    placeholder: "Name or folder",
    onchange: narrow,
  });
  const kind = select("Kind", KINDS, { onchange: narrow });
  const invitation = h(
    "section",
    { class: "invitation" },
    h("div", {}, h("h2", {}, "Find where else a thing appears"), h("p", { class: "quiet" }, INVITATION)),
    chooseButton("Choose a file…"),
  );

  function update(address) {
    [name.value, kind.value] = [address.get("name") ?? "", address.get("kind") ?? ""];
    filter.update(address);
    const offset = Number(address.get("offset"));
    const asked = {
      name: name.value,
      kind: kind.value,
      where: address.getAll("where"),
      offset,
      limit: PAGE_SIZE,
    };
    panel.load(
      { doing: "Listing the sources…", failed: "The sources cannot be listed" },
      (options) => json("sources", asked, options),
      (found) => {
        total.textContent = count(found.total, "source");
        if (found.total) return [grid(found.sources.map(sourceTile)), pager(offset, found.total)];
        if (!summary.counts.keyframes)
          return empty("The index is empty", "framesift add puts sources in it.");
        return empty("No source fits", h("a", { href: link({}) }, "Show them all"));
      },
    );
  }

  const toolbar = h(
    "div",
    { class: "toolbar" },
    total,
    h("div", { class: "row" }, filter.element, name, kind),
  );
  return { element: h("div", {}, invitation, toolbar, panel.element), update };
}

function sourceTile(source) {
  if (!source.duration && source.keyframes === 1) return tile(source, { href: searchLink(source) });
  const badge = source.duration ? `▶ ${clock(source.duration)}` : count(source.keyframes, "page");
  return tile(source, { href: link({ view: "shots", file: source.file }), badge });
}

export function shotsView(address) {
  const [panel, file] = [new Panel(), address.get("file")];

  function update(address) {
    const offset = Number(address.get("offset"));
    panel.load(
      { doing: "Listing the shots…", failed: "This source cannot be opened" },
      (options) => json(filePath(file, "shots"), { offset, limit: PAGE_SIZE }, options),
      ({ total, shots }) => [
        shots.length && heading(shots[0], total),
        grid(shots.map((shot) => tile(shot, { href: searchLink(shot), title: position(shot) || shot.name }))),
        pager(offset, total),
      ],
    );
  }

  return { element: panel.element, update };
}

function heading({ file, name, source, duration }, total) {
  const facts = duration ? `${count(total, "shot")} · ${clock(duration)}` : count(total, "page");
  return h(
    "div",
    { class: "toolbar" },
    h("h1", { title: source }, name, " ", h("span", { class: "quiet" }, facts)),
    duration && h("a", { class: "button", href: link({ file }) }, "Open in the player"),
  );
}
