// Thumbnails in grids.

import { changed } from "./address.js";
import { imageUrl } from "./api.js";
import { h, svg } from "./dom.js";

export const PAGE_SIZE = 60;

export function thumbnail(place) {
  return h("img", { src: imageUrl("thumbnail", place), alt: "", loading: "lazy", draggable: "false" });
}

/** A link with a keyframe's thumbnail, its outline if it has one, and two lines of text. */
export function tile(place, { href, title = place.name, note, badge }) {
  const { width, height, outline } = place;
  // The inner svg cuts the outline off at the picture's edge.
  const drawn =
    outline &&
    svg("svg", { viewBox: `0 0 ${width} ${height}` }, svg("svg", { width, height }, polygon(outline)));
  return h(
    "a",
    { class: "tile", href, title: place.source },
    h("span", { class: "frame" }, thumbnail(place), drawn, badge && h("span", { class: "badge" }, badge)),
    h("span", { class: "title" }, title),
    note && h("span", { class: "quiet" }, note),
  );
}

export function polygon(corners, kind = "outline") {
  return svg("polygon", { class: kind, points: corners.join(" ") });
}

/** Tiles, among which the arrow keys move. */
export function grid(tiles) {
  const onkeydown = (event) => {
    const across = tiles.filter((each) => each.offsetTop === tiles[0].offsetTop).length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
    const next = step && !event.altKey && !event.metaKey && tiles[tiles.indexOf(event.target) + step];
    if (!next) return;
    event.preventDefault(); // or the page would scroll as well
    next.focus();
  };
  return h("div", { class: "grid", onkeydown }, tiles);
}

export function pager(offset, total) {
  if (!offset && total <= PAGE_SIZE) return null;
  const step = (title, to, possible) =>
    h("a", { class: "button", href: possible && changed({ offset: Math.max(to, 0) || null }) }, title);
  const pages = [Math.floor(offset / PAGE_SIZE) + 1, Math.ceil(total / PAGE_SIZE)];
  return h(
    "div",
    { class: "row pager", onclick: ({ target }) => target.href && scrollTo(0, 0) },
    step("Previous", offset - PAGE_SIZE, offset > 0),
    h("span", { class: "quiet" }, `Page ${pages.map((each) => each.toLocaleString("en")).join(" of ")}`),
    step("Next", offset + PAGE_SIZE, offset + PAGE_SIZE < total),
  );
}
