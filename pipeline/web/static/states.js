// Empty, loading and failed states, which look alike everywhere.

import { h, put } from "./dom.js";

export function empty(title, ...details) {
  return h("div", { class: "state", role: "status" }, h("h2", {}, title), details.map(paragraph));
}

export function loading(doing) {
  return h(
    "div",
    { class: "state loading", role: "status" },
    h("span", { class: "spinner" }),
    h("p", {}, doing),
  );
}

export function failure(title, error, ...details) {
  const lines = [error.message, ...details].map(paragraph);
  return h("div", { class: "state failure", role: "alert" }, h("h2", {}, title), lines);
}

function paragraph(content) {
  return content && h("p", {}, content);
}

/** A part of the page that shows the outcome of the latest of several requests. */
export class Panel {
  element = h("div");
  #latest;

  /** Show what `draw` makes of `fetch`'s result, unless a later request has overtaken it. */
  async load({ doing, failed }, fetch, draw) {
    this.#latest?.abort();
    const { signal } = (this.#latest = new AbortController());
    put(this.element, loading(doing));
    try {
      const result = await fetch({ signal });
      if (!signal.aborted) put(this.element, draw(result));
    } catch (error) {
      const retry = h("button", { onclick: () => location.reload() }, "Try again");
      const mayPass = !error.status || error.status === 401 || error.status >= 500;
      if (!signal.aborted) put(this.element, failure(failed, error, mayPass && retry));
    }
  }

  show(...content) {
    this.#latest?.abort();
    put(this.element, content);
  }
}
