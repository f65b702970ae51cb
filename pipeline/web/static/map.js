// The map of thumbnails. The server cuts the part in view into cells, so its size doesn't matter here.

import { link, searchLink } from "./address.js";
import { json } from "./api.js";
import { h } from "./dom.js";
import { Panel } from "./states.js";
import { count, label } from "./text.js";
import { thumbnail } from "./tiles.js";

const [CELL, DEEPEST] = [72, 12];
const HINT = "Alike keyframes lie together. Open a pile to zoom in, or a picture to search with it.";

export function mapView() {
  const [panel, toolbar] = [new Panel(), h("div", { class: "row" })];

  function update(address) {
    const [x, y] = ["x", "y"].map((name) => Number(address.get(name) ?? 0.5));
    const zoom = Number(address.get("zoom"));
    const span = 0.5 ** zoom;
    const fit = (pixels) => Math.min(Math.max(Math.floor(pixels / CELL), 4), 40);
    const [columns, rows] = [fit(panel.element.clientWidth), fit(innerHeight - 150)];

    const move = (title, name, across, down, deeper = 0) => {
      const href = windowLink(x + (across * span) / 2, y + (down * span) / 2, zoom + deeper);
      const moves = href !== windowLink(x, y, zoom);
      return h("a", { class: "button", href: moves && href, "aria-label": name }, title);
    };
    const focused = [...toolbar.children].indexOf(document.activeElement);
    toolbar.replaceChildren(
      move("←", "Left", -1, 0),
      move("↑", "Up", 0, -1),
      move("↓", "Down", 0, 1),
      move("→", "Right", 1, 0),
      move("−", "Zoom out", 0, 0, -1),
      move("+", "Zoom in", 0, 0, 1),
    );
    toolbar.children[focused]?.focus();

    const drawCell = (cell) => {
      const pile = cell.count > 1 && zoom < DEEPEST;
      const [across, down] = [(cell.column + 0.5) / columns - 0.5, (cell.row + 0.5) / rows - 0.5];
      const href = pile ? windowLink(x + across * span, y + down * span, zoom + 2) : searchLink(cell);
      const title = pile ? count(cell.count, "keyframe") : label(cell);
      const style = { "grid-area": `${cell.row + 1} / ${cell.column + 1}` };
      const badge = pile && h("span", { class: "badge" }, cell.count.toLocaleString("en"));
      return h("a", { href, title, "aria-label": title, style }, thumbnail(cell), badge);
    };
    panel.load(
      { doing: "Laying out the map…", failed: "The map cannot be shown" },
      (options) => json("map", { x, y, zoom, columns, rows }, options),
      (cells) =>
        h("div", { class: "map", style: { "--columns": columns, "--rows": rows } }, cells.map(drawCell)),
    );
  }

  const title = h("h1", {}, "Map ", h("span", { class: "quiet" }, HINT));
  return { element: h("div", {}, h("div", { class: "toolbar" }, title, toolbar), panel.element), update };
}

/** A link to the window nearest to this one that lies within the map. */
function windowLink(x, y, wanted) {
  const zoom = Math.min(Math.max(wanted, 0), DEEPEST);
  const reach = 0.5 ** (zoom + 1);
  const inside = (value) => Number(Math.min(Math.max(value, reach), 1 - reach).toFixed(6));
  return link({ view: "map", x: inside(x), y: inside(y), zoom });
}
