// The search view: the query on one side, and its hits on the other.

import { changed, current, go, link } from "./address.js";
import { filePath, json } from "./api.js";
import { KEYS, drawable } from "./box.js";
import { Detail } from "./detail.js";
import { h, put } from "./dom.js";
import { exportMenu } from "./export.js";
import { filterBar, select } from "./filter.js";
import { drawHits, focusHit } from "./hits.js";
import { chooseButton } from "./intake.js";
import { Player } from "./player.js";
import { Panel, empty, failure, loading } from "./states.js";
import { PAGE_SIZE } from "./tiles.js";

const POINTS = 50;
const RANKINGS = [
  ["", "The same thing"],
  ["topics", "The same topics"],
];

export function searchView(address, summary) {
  const element = h("div", {}, loading("Opening the query…"));
  const opened = json(filePath(address.get("file")), { page: address.get("page") }).then(
    (file) => (element.isConnected ? new Search(element, file, summary) : null),
    (error) =>
      void put(element, failure("The query cannot be opened", error, chooseButton("Choose a file…"))),
  );
  return {
    element,
    update: (address) => opened.then((search) => search?.update(address)),
    close: () => opened.then((search) => search?.close()),
  };
}

class Search {
  #results = new Panel();
  #export = h("div");
  #asked = {}; // the parameters of the latest search
  #hits = [];

  constructor(element, file, { columns, topics }) {
    const address = current();
    this.file = file;
    this.player = new Player(file, { time: time(address), page: address.get("page") }, () => this.#drawBox());
    this.setBox = drawable(this.player.stage, {
      onstart: () => this.player.pause(),
      ondone: (box) => this.#ask(box),
    });
    this.filter = filterBar(columns);
    this.detail = new Detail(file);
    const onchange = () => go(changed({ ranking: this.ranking.value }));
    this.ranking = select("Look for", RANKINGS, { onchange, hidden: !topics });
    const tools = h(
      "div",
      { class: "toolbar" },
      this.filter.element,
      h("div", { class: "row" }, this.ranking, this.#export),
    );
    const results = h("section", { class: "results", "aria-label": "Hits" }, tools, this.#results.element);
    put(element, h("div", { class: "search" }, this.#queryPane(address), results), this.detail.element);
  }

  async update(address) {
    const asked = {
      ...Object.fromEntries(
        ["file", "at", "page", "box", "ranking"].map((name) => [name, address.get(name)]),
      ),
      where: address.getAll("where"),
      top: Number(address.get("top") ?? PAGE_SIZE),
    };
    if (link(asked) !== link(this.#asked)) {
      const longer = link({ ...asked, top: null }) === link({ ...this.#asked, top: null });
      const last = longer && this.#hits.at(-1);
      this.#asked = asked;
      this.filter.update(address);
      this.ranking.value = asked.ranking ?? "";
      if (this.file.video && !this.player.isAt(time(address))) {
        this.player.pause();
        this.player.seek(time(address) ?? 0);
      }
      this.#drawBox();
      this.detail.close();
      await this.#search(asked);
      if (last) focusHit(last); // "Show more" goes on from where the list ended
    }
    if (link(asked) !== link(this.#asked)) return;
    if (address.has("hit")) this.player.pause();
    this.detail.update(current(), this.#hits, this.#query());
  }

  close() {
    this.#results.show();
    this.#asked = {};
    this.detail.close();
    this.player.close();
  }

  #queryPane(address) {
    const { file, name, source, video, pages } = this.file;
    const hint = video ? "Pause, then drag a box around a thing." : "Drag a box around a thing.";
    const onchange = ({ target }) =>
      target.reportValidity() && go(changed({ page: target.value, box: null, hit: null }));
    const page = h("input", {
      type: "number",
      min: 1,
      max: pages,
      value: address.get("page") ?? 1,
      onchange,
    });
    return h(
      "section",
      { class: "query", "aria-label": "Query" },
      h("div", { class: "toolbar" }, h("h1", { title: source }, name)),
      this.player.element,
      h(
        "p",
        { class: "quiet hint" },
        h("span", { class: "by-pointer" }, hint),
        h("span", { class: "by-keys" }, KEYS),
      ),
      h(
        "div",
        { class: "row" },
        h("button", { onclick: () => this.#ask(null) }, `Search the whole ${video ? "frame" : "picture"}`),
        pages > 1 && h("label", { class: "row" }, "Page", page, `of ${pages}`),
        source && video && h("a", { class: "button", href: link({ view: "shots", file }) }, "Shots"),
      ),
    );
  }

  #query() {
    const { at, page, box } = this.#asked;
    const corners = box?.split(",").map(Number);
    const valid = corners?.length === 4 && corners.every(Number.isFinite);
    return { time: at === null ? null : Number(at), page, box: valid ? corners : null };
  }

  /** A box belongs to one moment. */
  #drawBox() {
    const { time, box } = this.#query();
    this.setBox(this.player.isAt(time) ? box : null);
  }

  #ask(box) {
    this.player.pause();
    this.setBox(box);
    go(changed({ at: this.player.time, box: box?.join(), top: null, hit: null }));
  }

  async #search(asked) {
    this.#hits = [];
    put(this.#export);
    if (this.file.video && asked.at === null) {
      return this.#results.show(
        empty("Choose a moment", "Pause the video and draw a box, or search a whole frame."),
      );
    }
    await this.#results.load(
      { doing: "Searching…", failed: "This search cannot be made" },
      (options) => json("search", { ...asked, points: POINTS }, options),
      (found) => {
        this.#hits = found.hits;
        put(this.#export, found.hits.length && exportMenu(asked, found.hits));
        return drawHits(found, asked);
      },
    );
  }
}

function time(address) {
  const seconds = Number.parseFloat(address.get("at"));
  return Number.isFinite(seconds) ? seconds : null;
}
