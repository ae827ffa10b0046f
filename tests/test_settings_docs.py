"""Run this file to write the table of docs/settings.md again."""

import json
import re
from pathlib import Path

from zhiji.settings import Settings

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"


def row(name, field):
    default = "" if field.default_factory or field.default in (None, [], {}) else f"`{json.dumps(field.default)}`"
    return f"| `{name}` | {default} | {field.description} |\n"


def fresh_page():
    table = "| Setting | Default | Meaning |\n|---|---|---|\n" + "".join(
        row(*each) for each in Settings.model_fields.items()
    )
    return re.sub(
        r"(?<=<!-- settings -->\n).*(?=<!-- /settings -->)", lambda _: table, PAGE.read_text("utf-8"), flags=re.S
    )


def test_the_table_lists_every_setting():
    assert PAGE.read_text("utf-8") == fresh_page(), "Run `python tests/test_settings_docs.py`."


if __name__ == "__main__":
    PAGE.write_text(fresh_page(), "utf-8")
