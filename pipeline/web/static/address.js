// The address holds all that the page shows. It lies after the #, which browsers send to no server.

export function current() {
  return new URLSearchParams(location.hash.slice(1));
}

/** Set `fields` in `parameters`: a list repeats its name, and null or "" removes it. */
export function encode(fields, parameters = new URLSearchParams()) {
  for (const [name, value] of Object.entries(fields)) {
    parameters.delete(name);
    for (const each of [value].flat()) if (each != null && each !== "") parameters.append(name, each);
  }
  return parameters.toString().replaceAll("%2C", ",");
}

export function link(fields) {
  return `#${encode(fields)}`;
}

/** A link to the present address with some fields changed. */
export function changed(fields) {
  return `#${encode(fields, current())}`;
}

/** A link that searches with a keyframe. */
export function searchLink(place) {
  return link({ file: place.file, at: place.time, page: place.page });
}

export function go(href, { replace = false } = {}) {
  if (replace) location.replace(href);
  else location.hash = href;
}
