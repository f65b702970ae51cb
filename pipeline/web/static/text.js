// How numbers, times and places are written.

export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** A time as m:ss.s, or h:mm:ss.s from an hour on. */
export function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  const minutes = Math.floor(tenths / 600);
  const rest = ((tenths % 600) / 10).toFixed(1).padStart(4, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

/** Where a keyframe is within its source; empty for a plain still. */
export function position(place) {
  if (place.time != null) return `${clock(place.start)} – ${clock(place.end)}`;
  return place.page ? `page ${place.page}` : "";
}

export function label(place) {
  return [place.name, position(place)].filter(Boolean).join(", ");
}
