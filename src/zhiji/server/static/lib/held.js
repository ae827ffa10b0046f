// What this tab holds for one person: drafts, and the messages that the server does not keep. It outlives a reload.

const PREFIX = "zhiji.held.";
let isOpen = false;

export const held = {
  /** Returns false if the tab held someone else's, which is then gone. */
  open(user) {
    const former = held.get("user");
    if (former !== user) held.close();
    isOpen = true;
    held.set("user", user);
    return former === null || former === user;
  },

  /** Erases it all, and takes nothing more, not even from a reply that is still arriving. */
  close() {
    isOpen = false;
    for (const name of held.names("")) held.delete(name);
  },

  get: (name) => JSON.parse(sessionStorage.getItem(PREFIX + name)),
  delete: (name) => sessionStorage.removeItem(PREFIX + name),

  set(name, value) {
    try {
      if (isOpen) sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
    } catch {
      held.delete(name); // There is no room, so it lasts only until a reload.
    }
  },

  /** What follows `start` in each name that has it. */
  names: (start) =>
    Object.keys(sessionStorage)
      .filter((name) => name.startsWith(PREFIX + start))
      .map((name) => name.slice((PREFIX + start).length)),
};
