// Conditions on catalogue columns, which the address holds as `where`.

import { changed, current, go } from "./address.js";
import { h, put } from "./dom.js";

const COMPARISONS = { "=": "is", "!=": "is not", "~": "contains", ">=": "≥", "<=": "≤", ">": ">", "<": "<" };

export function select(name, options, attributes) {
  const choices = options.map(([value, title]) => h("option", { value }, title));
  return h("select", { "aria-label": name, ...attributes }, choices);
}

/** A form that adds a condition, and a chip to remove each. */
export function filterBar(columns) {
  const column = select(
    "Column",
    columns.map((name) => [name, name]),
  );
  const comparison = select("Comparison", Object.entries(COMPARISONS));
  const value = h("input", { "aria-label": "Value", placeholder: "value", size: 10 });
  const chips = h("span", { class: "row" });
  const only = (where) => changed({ where, offset: null, hit: null });

  function onsubmit(event) {
    event.preventDefault();
    const condition = `${column.value}${comparison.value}${quoted(value.value.trim())}`;
    go(only([...new Set([...current().getAll("where"), condition])]));
    value.value = "";
  }

  function update(address) {
    const where = address.getAll("where");
    const chip = (condition) => {
      const href = only(where.filter((other) => other !== condition));
      return h("a", { class: "chip", href, "aria-label": `Remove the filter ${condition}` }, condition, " ×");
    };
    put(chips, where.map(chip));
  }

  const form = h("form", { class: "row", onsubmit }, column, comparison, value, h("button", {}, "Filter"));
  return { element: h("div", { class: "row" }, columns.length && form, chips), update };
}

/** Quote a value that could be read as more than one. */
function quoted(value) {
  if (/^[\p{L}\d.-]+$/u.test(value)) return value;
  return value.includes('"') ? `'${value}'` : `"${value}"`;
}
