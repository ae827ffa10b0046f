"""Names professional help that fits where a person is."""

from datetime import tzinfo
from functools import cache
from importlib.resources import files

from zhiji.errors import InvalidInputError
from zhiji.resources import Resources
from zhiji.settings import Settings
from zhiji.storage.account import Account
from zhiji.storage.fact_index import zone_name
from zhiji.storage.shard import Shard
from zhiji.text.templates import Templates
from zhiji.text.zones import parse_zone
from zhiji.types import Brief

_FILE = "helplines.toml"
_USUAL_NAMES = {"UK": "GB"}


def helplines(resources: Resources, *, zone: tzinfo | None, region: str | None, language: str) -> str:
    """One line in `language`: for the zone's country, else for `region`, else for someone who could be anywhere."""
    code = (region or "").strip().upper()
    country = _countries().get(str(zone)) or _USUAL_NAMES.get(code, code)
    table = _table(resources)
    lines = table.get(country) or table["default"]
    return lines.get(language) or lines.get("en") or next(iter(lines.values()))


def helplines_for(resources: Resources, settings: Settings, shard: Shard, language: str) -> str:
    name = zone_name(shard, settings)
    return helplines(resources, zone=parse_zone(name) if name else None, region=settings.region, language=language)


@cache
def _table(resources: Resources) -> dict[str, dict[str, str]]:
    table = resources.load(_FILE, dict[str, dict[str, str]])
    if not table.get("default"):
        raise InvalidInputError(f"Cannot use the data file {resources.path(_FILE)}: it needs a [default] table")
    return table


@cache
def _countries() -> dict[str, str]:
    """The country of each IANA zone, older names such as Asia/Chongqing and US/Eastern included."""
    countries = {row[2]: row[0] for row in _tzdata_rows("zone.tab")}
    links = (row[1:] for row in _tzdata_rows("tzdata.zi") if row[0] == "L")
    return {alias: countries[name] for name, alias in links if name in countries} | countries


def _tzdata_rows(name: str) -> list[list[str]]:
    lines = files("tzdata.zoneinfo").joinpath(name).read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if line and not line.startswith("#")]


def lifeline_for(account: Account, templates: Templates, brief: Brief) -> str | None:
    """A kind sentence and the helpline, for when no model answers. None outside a crisis."""
    if not brief.mood.crisis:
        return None
    with account.read() as shard:
        help_line = helplines_for(account.resources, account.settings, shard, brief.language)
    return str(templates.macros("lifeline", brief.language, brief.template).reply(help_line)).strip()
