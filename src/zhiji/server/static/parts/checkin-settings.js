import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { redraw } from "../lib/state.js";
import { field, form, input, select, submit, timeZoneSelect, toggle } from "./forms.js";
import { toast } from "./toast.js";
import { actions } from "./widgets.js";

const LIMITS = [1, 2, 3];

export async function checkInSettings() {
  const status = await api.get("/checkins");
  const zone = timeZoneSelect(status.timezone);
  const clock = (name) => input(name, { type: "time", required: true, value: status[name].slice(0, "00:00".length) });

  async function setEnabled(isOn) {
    await (isOn
      ? api.post("/checkins/enable", { timezone: status.timezone ? null : zone.value })
      : api.post("/checkins/disable"));
    await redraw();
  }

  async function save({ timezone, daily_limit, ...quietHours }) {
    await api.patch("/checkins", { ...quietHours, daily_limit: Number(daily_limit) });
    if (timezone !== status.timezone) await api.put("/memory/attributes/timezone", { value: timezone });
    status.timezone = timezone;
    toast(t.saved);
  }

  const limit = select(
    "daily_limit",
    LIMITS.map((count) => [count, t.checkins.times(count)]),
    status.daily_limit,
  );
  return [
    toggle("checkins", t.checkins.allow, t.checkins.allowText, status.enabled, setEnabled),
    form(
      save,
      h(
        "div.columns",
        field(t.checkins.quietFrom, clock("quiet_from")),
        field(t.checkins.quietUntil, clock("quiet_until")),
      ),
      h("div.columns", field(t.checkins.limit, limit), field(t.checkins.timezone, zone)),
      actions(submit(t.checkins.save, "plain")),
    ),
  ];
}
