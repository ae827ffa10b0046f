// What this tab holds for one person: drafts, and the messages that the server does not keep. It outlives a reload.

const PREFIX = "zhiji.held.";
const PERSON = `${PREFIX}person`;

let place = null; // How the names of this space's entries begin. While it is null, nothing is taken.

const entries = (start) => Object.keys(sessionStorage).filter((entry) => entry.startsWith(start));

export const held = {
  /** Returns false if the tab held someone else's, which is then gone. */
  open(user, space) {
    const former = sessionStorage.getItem(PERSON);
    if (former !== user) held.close();
    sessionStorage.setItem(PERSON, user);
    place = `${PREFIX}${encodeURIComponent(space)}/`;
    return former === null || former === user;
  },

  /** Erases it all, and takes nothing more, not even from a reply that is still arriving. */
  close() {
    place = null;
    for (const entry of entries(PREFIX)) sessionStorage.removeItem(entry);
  },

  get: (name) => JSON.parse(sessionStorage.getItem(place + name)),
  delete: (name) => sessionStorage.removeItem(place + name),

  set(name, value) {
    try {
      if (place) sessionStorage.setItem(place + name, JSON.stringify(value));
    } catch {
      held.delete(name); // There is no room, so it lasts only until a reload.
    }
  },

  /** What follows `start` in each name that has it. */
  names: (start) => entries(place + start).map((entry) => entry.slice((place + start).length)),

  /** The names with this start, in every other space. */
  deleteElsewhere(start) {
    const isMeant = (entry) => !entry.startsWith(place) && entry.split("/")[1]?.startsWith(start);
    for (const entry of entries(PREFIX).filter(isMeant)) sessionStorage.removeItem(entry);
  },
};
