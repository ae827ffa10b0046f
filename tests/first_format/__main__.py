"""Makes the fixture through the public API, and refuses to if any kind of record is missing from it."""

import json
import shutil
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from benchmarks.comparison.processes import isolate
from tests.first_format import CONTENTS_FILE, START, STORE_FILE, THROWAWAY_KEY
from zhiji import Zhiji
from zhiji.settings import DEFAULT_ENCODER
from zhiji.storage.formats import FORMAT
from zhiji.storage.shard import Record
from zhiji.types import Engagement, FreshItem

OPERATORS_KINDS = {"api_keys", "saved_model"}
SAID = [
    "I'm Mei and I live in Oslo",
    "我对花生过敏，我女儿叫小雨",
    "Please keep your answers short",
    "I love hiking and photography",
    "I keep bees on the roof",
    "I work as a nurse",
    "Recommend a good film for tonight",
    "I'm so nervous about my job interview tomorrow",
]


def converse(mei):
    for minute, text in enumerate(SAID):
        at = START + timedelta(minutes=minute)
        brief = mei.turn(text, at=at, session="first")
        reply = mei.replied("Good to know. What else is on your mind?", at=at, to=brief)
    mei.ratings.rate(reply, 5, at=at)
    mei.forget("bees")
    (guess, *_) = mei.tool_called("web_search", {"q": "flights and hotels in Porto"}, at=at)
    mei.profile.reject(guess.id, at=at)
    mei.tool_called("finance.query_expense", {"note": "猫粮和猫砂"}, at=at)
    mei.interests.set("cooking", engagement_history=[Engagement(at.date(), "high")], at=at)
    mei.interests.supply([FreshItem("A new trail opens", "The park's newsletter")], at=at)
    mei.checkins.enable("Asia/Shanghai", at=at)
    mei.checkins.configure(daily_limit=2, at=at)
    mei.checkins.ask(at=START + timedelta(days=2))
    mei.turn("It went well, thanks!", at=START + timedelta(days=2, minutes=5))
    mei.turn("Hello", at=START + timedelta(days=4))
    mei.history.set_summary("first", "Mei introduced herself.", at=at)
    mei.items.put(("notes",), "packing", {"text": "Take the tripod"}, at)


def fill(store):
    with Zhiji(store, key=THROWAWAY_KEY, recall_encoder=DEFAULT_ENCODER) as z:
        z.user("小美").turn("我住在青岛", at=START)
    with Zhiji(store, key=THROWAWAY_KEY) as z:
        converse(z.user("mei"))
        z.user("moved").turn("I live in Lima", at=START)
        z.user("restored").transfer.restore(z.user("moved").export())
        z.user("moved").erase()
        z.user("restored").turn("I work as a pilot", at=START + timedelta(minutes=1))
        job = next(fact for fact in z.user("restored").facts() if "pilot" in fact.value)
        z.user("restored").profile.set_private(job.id)
        z._parts.indexer.background.close()  # So that the rest of a long message stays queued for indexing.
        z.user("long").turn("The river runs on. " * 150, at=START)
        z.connect_model("http://model.invalid/v1", "a-model", "not-a-key")
        return {"server_key": z.keys.create("mei")[0], "people": {name: z.user(name).export() for name in z.users()}}


def main():
    if FORMAT != "0001":
        sys.exit("The first format is closed. Its fixture stays as it is.")
    with tempfile.TemporaryDirectory() as folder:
        isolate(Path(folder))
        contents = fill(store := Path(folder) / "store")
        if missing := set(Record.KINDS).difference(OPERATORS_KINDS, *contents["people"].values()):
            sys.exit(f"Nothing here makes a record of these kinds: {', '.join(sorted(missing))}.")
        shutil.copyfile(store / STORE_FILE.name, STORE_FILE)
    CONTENTS_FILE.write_text(json.dumps(contents, ensure_ascii=False, sort_keys=True) + "\n", encoding="utf-8")
    print(f"Wrote {len(Record.KINDS)} kinds of record to {STORE_FILE}.")


main()
