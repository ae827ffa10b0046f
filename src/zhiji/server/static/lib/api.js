// The REST API, with the key that this browser was signed in with.

import { key, signOut } from "./key.js";
import { namedSpace } from "./space.js";

const LARGEST_PAGE = 10000;

export class ApiError extends Error {
  constructor({ code, reason, message }) {
    super(message);
    this.code = code;
    this.reason = reason;
  }
}

/** A template tag that escapes each value: ids from an import can hold any character. */
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

function unreachable(error) {
  throw error.name === "AbortError" ? error : new ApiError({ code: "unreachable", message: "" });
}

async function send(method, route, body, signal, candidate) {
  const isFile = body instanceof Blob;
  const headers = {
    Authorization: `Bearer ${encodeURIComponent(candidate ?? key)}`,
    "Content-Type": isFile ? "application/octet-stream" : "application/json",
    ...(namedSpace && !candidate && { "X-Zhiji-Space": encodeURIComponent(namedSpace) }),
  };
  const request = { method, headers, signal, body: isFile ? body : JSON.stringify(body) };
  const response = await fetch(`api${route}`, request).catch(unreachable);
  if (response.status === 401 && !candidate) signOut({ isRefused: true });
  if (!response.ok) throw new ApiError((await response.json().catch(unreachable)).error);
  return response;
}

const json = (method) => async (route, body) => (await send(method, route, body)).json();

/** Whom a key stands for. A refusal signs nobody out. */
export const identify = async (candidate) => (await send("GET", "/me", undefined, undefined, candidate)).json();

/** Every item of a paged list. */
async function all(route, query = {}) {
  let items = [];
  for (let offset = 0; offset !== null;) {
    const page = await api.get(`${route}?${new URLSearchParams({ ...query, offset, limit: LARGEST_PAGE })}`);
    items = items.concat(page.items ?? page.facts);
    offset = page.next_offset;
  }
  return items;
}

/** Calls `handlers[name](data)` for each server-sent event. Returns the data of `done`, and throws that of `error`. */
async function stream(route, body, handlers, signal) {
  const reader = (await send("POST", route, body, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await reader.read().catch(unreachable);
    if (done) throw new ApiError({ code: "unreachable", message: "" });
    const events = (unfinished + value).split("\n\n");
    unfinished = events.pop();
    for (const event of events) {
      const name = event.match(/^event: (.*)/m)[1];
      const data = JSON.parse(event.match(/^data: (.*)/m)[1]);
      if (name === "done") return data;
      if (name === "error") throw new ApiError(data);
      handlers[name](data);
    }
  }
}

export const api = {
  get: json("GET"),
  post: json("POST"),
  put: json("PUT"),
  patch: json("PATCH"),
  delete: json("DELETE"),
  blob: async (route) => (await send("GET", route)).blob(),
  all,
  stream,
};
