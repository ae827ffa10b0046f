import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { advised, field, form, input, select, submit, timeZoneSelect, toggle } from "./forms.js";
import { toast } from "./toast.js";
import { actions } from "./widgets.js";

const LIMITS = [1, 2, 3];

export async function checkInSettings() {
  const status = await api.get("/checkins");
  const clock = (name) => input(name, { type: "time", required: true, value: status[name].slice(0, "00:00".length) });
  const limits = LIMITS.map((count) => [count, t.checkins.times(count)]);
  const times = advised(
    t.checkins.advice,
    form(
      () => save().then(() => toast(t.saved)),
      h(
        "div.columns",
        field(t.checkins.quietFrom, clock("quiet_from")),
        field(t.checkins.quietUntil, clock("quiet_until")),
      ),
      h(
        "div.columns",
        field(t.checkins.limit, select("daily_limit", limits, status.daily_limit)),
        field(t.checkins.timezone, timeZoneSelect(status.timezone)),
      ),
      actions(submit(t.checkins.save, "plain")),
    ),
  );

  function typed() {
    const values = Object.fromEntries(new FormData(times));
    return { ...values, daily_limit: Number(values.daily_limit) };
  }
  let saved = { ...typed(), timezone: status.timezone };

  /** Only what was changed here is sent, so that it undoes no change made elsewhere. */
  async function save(enabled) {
    const values = typed();
    const changes = Object.entries(values).filter(([name, value]) => value !== saved[name]);
    await api.patch("/checkins", { ...Object.fromEntries(changes), enabled });
    saved = values;
  }

  // Check-ins start with the quiet hours on screen, saved or not. Stopping them depends on nothing.
  const setEnabled = (isOn) => (isOn ? save(true) : api.post("/checkins/disable"));
  return [toggle("checkins", t.checkins.allow, t.checkins.allowText, status.enabled, setEnabled), times];
}
