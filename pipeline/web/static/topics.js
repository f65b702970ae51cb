// Browse the topics, and the keyframes that have most of one.

import { link, searchLink } from "./address.js";
import { json } from "./api.js";
import { h } from "./dom.js";
import { Panel } from "./states.js";
import { count, position } from "./text.js";
import { grid, thumbnail, tile } from "./tiles.js";

export function topicsView() {
  const panel = new Panel();

  function update(address) {
    const topic = address.get("topic");
    panel.load(
      { doing: "Reading the topics…", failed: "The topics cannot be shown" },
      (options) => json("topics", { topic, limit: topic === null ? 4 : 120 }, options),
      (topics) => (topic === null ? drawAll(topics) : drawOne(topics[0])),
    );
  }

  return { element: panel.element, update };
}

function drawAll(topics) {
  const card = ({ topic, share, keyframes }) =>
    h(
      "a",
      { class: "tile", href: link({ view: "topics", topic }) },
      h("span", { class: "frame mosaic" }, keyframes.map(thumbnail)),
      h("span", { class: "title" }, `Topic ${topic}`),
      h("span", { class: "quiet" }, ofTheIndex(share)),
    );
  return [h("div", { class: "toolbar" }, h("h1", {}, count(topics.length, "topic"))), grid(topics.map(card))];
}

function drawOne({ topic, share, keyframes }) {
  const title = h("h1", {}, `Topic ${topic} `, h("span", { class: "quiet" }, ofTheIndex(share)));
  return [
    h(
      "div",
      { class: "toolbar" },
      title,
      h("a", { class: "button", href: link({ view: "topics" }) }, "All topics"),
    ),
    grid(keyframes.map((place) => tile(place, { href: searchLink(place), note: position(place) }))),
  ];
}

function ofTheIndex(share) {
  return `${(100 * share).toFixed(1)}% of the index`;
}
