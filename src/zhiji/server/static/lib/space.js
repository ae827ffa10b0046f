// The space that this tab works in. The address names it, so changing it loads the page afresh.

export const DEFAULT_SPACE = "default";

/** Null leaves it to the key. */
export const namedSpace = new URLSearchParams(location.search).get("space")?.toLowerCase() || null;

export const spaceAddress = (name) =>
  location.pathname + (name === DEFAULT_SPACE ? "" : `?${new URLSearchParams({ space: name })}`);
