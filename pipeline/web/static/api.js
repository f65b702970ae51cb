// Talk to the server. A failure is an Error with a message for the user, and the HTTP `status`.

import { encode } from "./address.js";

export function url(path, fields = {}) {
  return `api/${path}?${encode(fields)}`;
}

export function filePath(id, part) {
  return [`files/${encodeURIComponent(id)}`, part].filter(Boolean).join("/");
}

/** The address of a file's "thumbnail" or "picture", at a time or page. */
export function imageUrl(kind, { file, time, page }) {
  return url(filePath(file, kind), { at: time, page });
}

export async function request(path, fields, options) {
  const response = await fetch(url(path, fields), options).catch(() => {
    throw new Error("The server does not answer. Is framesift serve still running?");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? `The server failed with status ${response.status}.`), {
    status: response.status,
  });
}

export async function json(path, fields, options) {
  return (await request(path, fields, options)).json();
}
