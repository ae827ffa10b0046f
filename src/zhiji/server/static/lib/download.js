import { api } from "./api.js";
import { h } from "./dom.js";

const DOWNLOAD_MS = 60_000;

/** A plain link could not send the key. */
export async function download(route, name) {
  const href = URL.createObjectURL(await api.blob(route));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}
