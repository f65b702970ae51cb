// Save the hits that are shown.

import { request } from "./api.js";
import { h, put } from "./dom.js";

const TABLES = { csv: "CSV", json: "JSON" };
const TIMELINES = { edl: "EDL", otio: "OTIO" };

export function exportMenu(asked, hits) {
  const problem = h("span", { class: "notice", role: "alert" });
  const formats = hits.some((hit) => hit.verified && hit.duration) ? { ...TABLES, ...TIMELINES } : TABLES;

  async function save(format) {
    put(problem);
    try {
      const href = URL.createObjectURL(await (await request("search", { ...asked, format })).blob());
      h("a", { href, download: `hits.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      put(problem, error.message);
    }
  }

  const button = ([format, title]) => h("button", { onclick: () => save(format) }, title);
  const buttons = h("span", { class: "joined" }, Object.entries(formats).map(button));
  return h(
    "div",
    { class: "row", role: "group", "aria-label": "Export" },
    h("span", { class: "quiet" }, "Export"),
    buttons,
    problem,
  );
}
