// The hits of a search: a timeline for each video, the verified ones, and then the rest.

import { changed } from "./address.js";
import { h } from "./dom.js";
import { empty } from "./states.js";
import { clock, count, label, position } from "./text.js";
import { grid, tile } from "./tiles.js";

const MOST = 10_000; // that the server gives
const STORED = "The source is offline, so this search used what the index holds of its nearest keyframe.";

/** What the address calls a hit. Its shot stays the same when the index changes; its keyframe may not. */
export function hitId({ file, start, page }) {
  return `${file}-${start ?? page ?? 0}`;
}

export function hitLink(hit) {
  return changed({ hit: hitId(hit) });
}

export function focusHit(hit) {
  document.querySelector(`[data-hit="${hitId(hit)}"]`)?.focus();
}

export function drawHits({ hits, stored }, { top, where, ranking }) {
  if (!hits.length) {
    return empty(
      "Nothing matches",
      where.length ? "Try again with fewer filters." : "Try a box with more detail in it.",
    );
  }
  const [verified, others] = [true, false].map((wanted) => hits.filter((hit) => hit.verified === wanted));
  const cut = hits.length === top && top < MOST;
  const title = verified.length ? count(verified.length, "verified hit") : "No verified hit";
  const finding = verified.length ? "The same thing, outlined." : "The thing may not be in the index.";
  const notice = stored && h("p", { class: "notice" }, STORED);
  const wider = changed({ top: Math.min(4 * top, MOST) });
  const more = cut && h("div", { class: "row pager" }, h("a", { class: "button", href: wider }, "Show more"));
  if (ranking === "topics") {
    const alike = part(
      "alike",
      count(hits.length, "hit"),
      "Pictures of the same kind, the closest first.",
      hits,
    );
    return [notice, timelines(hits, hits), alike, more];
  }
  return [
    notice,
    timelines(hits, verified.length ? verified : others),
    part("verified", cut && !others.length ? `The first ${title}` : title, finding, verified),
    others.length &&
      part(
        "unverified",
        `${others.length} unverified`,
        "Alike in places, but with no agreeing outline.",
        others,
      ),
    more,
  ];
}

function part(kind, title, explanation, hits) {
  const heading = h("h2", {}, title, " ", h("span", { class: "quiet" }, explanation));
  return h("section", { class: kind }, heading, grid(hits.map(hitTile)));
}

function hitTile(hit) {
  const note = [position(hit), hit.verified && count(hit.inliers, "point")].filter(Boolean).join(" · ");
  const drawn = tile(hit, { href: hitLink(hit), note, badge: hit.mirrored && "mirrored" });
  drawn.dataset.hit = hitId(hit);
  return drawn;
}

/** A timeline for each video among the `leading` hits, marked with all its hits. */
function timelines(hits, leading) {
  const shots = Map.groupBy(
    hits.filter((hit) => hit.duration),
    (hit) => hit.file,
  );
  const videos = new Set(leading.filter((hit) => hit.duration).map((hit) => hit.file));
  const rows = [...videos].map((file) => timeline(shots.get(file).toSorted((a, b) => a.start - b.start)));
  return (
    rows.length &&
    h("section", {}, h("h2", {}, "Where in each video"), h("div", { class: "timelines" }, rows))
  );
}

function timeline(hits) {
  const [{ name, source, duration }] = hits;
  const share = (seconds) => `${(100 * seconds) / duration}%`;
  const mark = (hit) =>
    h("a", {
      class: hit.verified && "sure",
      href: hitLink(hit),
      title: position(hit),
      "aria-label": label(hit),
      style: { left: share(hit.start), width: share(hit.end - hit.start) },
    });
  return h(
    "div",
    { class: "timeline" },
    h("span", { class: "title", title: source }, name),
    h("span", { class: "track" }, hits.map(mark)),
    h("span", { class: "clock" }, clock(duration)),
  );
}
