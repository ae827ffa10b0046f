"""A store of the first format, with what it held. `python -m tests.first_format` made both.

Once that format is released they are never made again: a later format adds a migration, and must open this one.
"""

from datetime import UTC, datetime
from pathlib import Path

STORE_FILE = Path(__file__).with_name("zhiji.db")
CONTENTS_FILE = Path(__file__).with_name("contents.json")
# It seals this fixture and nothing else.
THROWAWAY_KEY = "Zmlyc3QgZm9ybWF0IGZpeHR1cmUsIG5vIHNlY3JldCE="
START = datetime(2026, 5, 4, 2, tzinfo=UTC)
