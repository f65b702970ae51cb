// One hit beside the query, with lines between their matching points.

import { changed, go } from "./address.js";
import { filePath, json } from "./api.js";
import { boxAround, drawBox } from "./box.js";
import { h, put, svg } from "./dom.js";
import { focusHit, hitId, hitLink } from "./hits.js";
import { Player } from "./player.js";
import { Stage } from "./stage.js";
import { Panel } from "./states.js";
import { count, position } from "./text.js";
import { polygon } from "./tiles.js";

export class Detail {
  #body = new Panel();
  #title = h("h2", { id: "hit-title" });
  #place = h("span", { class: "quiet" });
  #steps = [
    ["Previous", -1],
    ["Next", 1],
  ].map(([title, by]) => h("button", { onclick: () => this.#step(by) }, title));
  #close = h("button", { onclick: leave }, "Close");
  #player;
  #withPoints = true;
  #hits = [];
  #at = -1;

  /** `file` describes the query's file. */
  constructor(file) {
    this.file = file;
    const head = h(
      "div",
      { class: "toolbar" },
      this.#title,
      h("div", { class: "row" }, this.#place, this.#steps, this.#close),
    );
    this.element = h(
      "dialog",
      { "aria-labelledby": "hit-title" },
      h("div", { class: "inside" }, head, this.#body.element),
    );
    this.element.oncancel = leave;
    this.element.onclick = ({ target }) => target === this.element && leave();
    this.element.onkeydown = ({ key, target, altKey, metaKey }) => {
      const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (by && target.type !== "range" && !altKey && !metaKey) this.#step(by);
    };
  }

  /** Show the one of `hits` that the address names, if any. */
  update(address, hits, query) {
    const at = hits.findIndex((hit) => hitId(hit) === address.get("hit"));
    if (at < 0) return this.close();
    [this.#hits, this.#at] = [hits, at];
    const hit = hits[at];
    put(this.#title, hit.name, " ", h("span", { class: "quiet" }, position(hit)));
    put(this.#place, `${at + 1} of ${hits.length}`);
    [this.#steps[0].ariaDisabled, this.#steps[1].ariaDisabled] = [at === 0, at === hits.length - 1];
    const stepping = this.#steps.includes(document.activeElement);
    if (!this.element.open) this.element.showModal();
    if (!stepping) this.#close.focus();
    this.#player?.close();
    this.#body.load(
      { doing: "Opening the hit…", failed: "This hit cannot be opened" },
      (options) => json(filePath(hit.file), { page: hit.page }, options),
      (file) => this.#draw(hit, file, query),
    );
  }

  close() {
    if (this.#at < 0) return;
    this.element.close();
    this.#player?.close();
    this.#body.show();
    focusHit(this.#hits[this.#at]);
    this.#at = -1;
  }

  #step(by) {
    const hit = this.#hits[this.#at + by];
    if (hit) go(hitLink(hit), { replace: true });
  }

  #draw(hit, file, query) {
    const asking = new Stage(this.file);
    asking.show(query);
    drawBox(asking, query.box);
    const lines = svg("svg", { class: "lines" });
    // The outline and the points belong to one moment.
    const mark = () => {
      const there = player.isAt(hit.time);
      put(player.stage.layer, there && hit.outline && polygon(hit.outline));
      put(lines, there && this.#withPoints && connect(hit.points, asking, player.stage, lines));
      back.hidden = there;
    };
    const player = new Player({ ...file, width: hit.width, height: hit.height }, hit, mark);
    this.#player = player;
    const pair = h(
      "div",
      { class: "pair" },
      h("div", { class: "player" }, asking.element),
      player.element,
      lines,
    );
    new ResizeObserver(mark).observe(pair);

    const rewind = () => {
      player.pause();
      player.seek(hit.time);
    };
    const search = () => {
      player.pause();
      const box = player.isAt(hit.time) && hit.outline ? boxAround(hit.outline).join() : null;
      go(changed({ file: hit.file, at: player.time, page: hit.page, box, top: null, hit: null }));
    };
    const onchange = ({ target }) => {
      this.#withPoints = target.checked;
      mark();
    };
    const back = h("button", { onclick: rewind, hidden: true }, "Back to the match");
    const toggle = h(
      "label",
      { class: "row" },
      h("input", { type: "checkbox", checked: this.#withPoints, onchange }),
      "Matching points",
    );
    const actions = h(
      "div",
      { class: "row" },
      hit.verified && toggle,
      back,
      h("button", { class: "primary", onclick: search }, "Search with this"),
    );
    return [pair, h("div", { class: "toolbar footer" }, facts(hit), actions)];
  }
}

function leave() {
  go(changed({ hit: null }));
}

function connect(points, from, to, layer) {
  const { left, top } = layer.getBoundingClientRect();
  const shifted = ([x, y]) => [x - left, y - top];
  return points.map(([x, y, u, v]) => {
    const [[x1, y1], [x2, y2]] = [from.toWindow(x, y), to.toWindow(u, v)].map(shifted);
    const dots = [svg("circle", { cx: x1, cy: y1, r: 2.5 }), svg("circle", { cx: x2, cy: y2, r: 2.5 })];
    return [svg("line", { x1, y1, x2, y2 }), dots];
  });
}

function facts({ verified, inliers, mirrored, source, columns }) {
  const match = verified
    ? `Verified by ${count(inliers, "point")}${mirrored ? ", mirrored" : ""}`
    : "Unverified";
  const rows = [["Match", match], ["Source", source], ...Object.entries(columns)];
  return h(
    "dl",
    {},
    rows.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}
