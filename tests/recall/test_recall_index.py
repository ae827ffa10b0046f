"""The index and the relevance bar, on a shard with no store behind it."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from zhiji.errors import EncoderError
from zhiji.models.encoder import Encoding, unit
from zhiji.reader.passage import read_passages
from zhiji.recall.relevance import related
from zhiji.recall.search import search
from zhiji.recall.trace import trace_of
from zhiji.recall.trace_index import TraceIndex
from zhiji.storage.records import StoredMessage
from zhiji.storage.shard import Shard
from zhiji.text.spelling import Span
from zhiji.types import Role

NOW = datetime(2024, 3, 4, 9, tzinfo=UTC)
SAID = ["I keep bees on the roof", "我女儿下个月参加钢琴比赛", "My knee has been sore since the hike"]
THINGS = ["printer", "curtains", "umbrella", "invoice", "ladder", "kettle", "stapler", "doorbell", "打印机", "窗帘"]


@pytest.fixture(scope="module")
def read(encoder):
    known = {}
    return lambda text: known.get(text) or known.setdefault(text, read_passages(encoder, [text])[0])


@pytest.fixture(scope="module")
def episode(resources, read):
    def make(number, text, *, role=Role.USER, session=None, minute=None):
        at = NOW + timedelta(minutes=number if minute is None else minute)
        trace = trace_of(resources, read(text), at.date())
        return StoredMessage(
            id=str(number), role=role, text=text, at=at, session=session or str(number), order=number, trace=trace
        )

    return make


@pytest.fixture(scope="module")
def find(resources, read):
    return lambda shard, text, **given: search(resources, shard, read(text), at=NOW, zone=UTC, **{"limit": 10} | given)


def shard_of(episodes):
    shard = Shard(str.encode)
    for episode in episodes:
        shard.put(episode)
    return shard


def relevant(hits):
    return [hit.message.text for hit in hits if hit.relevant]


@pytest.fixture(scope="module", params=[3, 10_000])
def history(request, episode):
    chores = [f"I {verb} the {thing}" for thing in THINGS for verb in ("moved", "ordered", "lost", "cleaned")]
    filler = [episode(number, chores[number % len(chores)]) for number in range(len(SAID), request.param)]
    return shard_of([*(episode(number, text) for number, text in enumerate(SAID)), *filler])


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("How do I get my bees through the winter?", SAID[0]),
        ("我养的蜜蜂怎么过冬？", SAID[0]),
        ("When is my daughter's piano competition?", SAID[1]),
        ("膝盖还是疼", SAID[2]),
    ],
)
def test_a_related_memory_clears_the_bar(history, find, query, said):
    assert relevant(find(history, query)) == [said]


@pytest.mark.parametrize(
    "query", ["what is 17 × 23", "hi", "谢谢", "17乘以23等于多少", "Explain how DNS works", "法国的首都是哪里？"]
)
def test_an_unrelated_message_brings_nothing(history, find, query):
    hits = find(history, query)
    assert hits
    assert relevant(hits) == []


def test_earlier_requests_and_greetings_are_not_memories(episode, find):
    shard = shard_of([episode(0, "Write a poem about the sea"), episode(1, "good morning")])
    assert relevant(find(shard, "Write a poem about the ocean") + find(shard, "good morning!")) == []


def test_the_assistants_words_are_relevant_only_when_asked_for(episode, find):
    shard = shard_of([episode(0, "Try the novel Piranesi by Susanna Clarke.", role=Role.ASSISTANT)])
    assert relevant(find(shard, "I want a novel like Piranesi")) == []
    assert relevant(find(shard, "Which novel did you recommend?"))


def test_an_excluded_message_is_neither_a_hit_nor_context(episode, find):
    shard = shard_of([episode(0, SAID[0]), episode(1, SAID[2], session="now"), episode(2, "my bees", session="now")])
    assert [hit.message.id for hit in find(shard, "my bees", exclude=["2"])] == ["0", "1"]
    assert [hit.message.id for hit in find(shard, "my bees", among={"1", "gone"})] == ["1"]
    assert find(shard, "my bees", among=set()) == []


@pytest.mark.parametrize("seed", range(4))
def test_an_index_kept_up_to_date_agrees_with_one_built_afresh(episode, find, seed):
    chance, shard = random.Random(seed), shard_of([])
    find(shard, "printer")
    minutes = chance.sample(range(1000), 150)
    for step, minute in enumerate(minutes):
        number = chance.randrange(20)
        old = shard.table(StoredMessage).get(str(number))
        if old and chance.random() < 0.5:
            shard.delete(old) if chance.random() < 0.7 else shard.update(old, trace=None)
        else:
            text = f"I lost the {THINGS[number % 10]} {'twice' if number < 10 else 'in Porto'}"
            shard.put(episode(number, text, session=chance.choice("abc"), minute=minute))
        if step % 10 == 9:
            kept, fresh = (
                {hit.message.id: hit.score for hit in find(each, "the printer I lost in Porto", limit=20)}
                for each in (shard, shard_of(shard.table(StoredMessage)))
            )
            assert kept == pytest.approx(fresh, abs=0.05)


def test_words_are_still_found_after_many_additions(resources, read):
    index = TraceIndex([("first", trace_of(resources, read(SAID[2]), NOW.date()))])
    index.add("bees", trace_of(resources, read(SAID[0]), NOW.date()))
    filler = trace_of(resources, read("我把打印机和窗帘都搬到了楼下的储藏室"), NOW.date())
    for number in range(1000):
        index.add(str(number), filler)
    which, rows, _ = index.occurrences(np.frombuffer(index.trace(1).terms, "<u4"))
    assert (len(which), set(rows.tolist())) == (3, {1})


FACTS = {
    "name": ("I'm Mei", "name 名字"),
    "home": ("I moved to Shanghai", "home 住处"),
    "spice": ("I can't stand spicy food", "dislikes 不喜欢"),
    "cat": ("我养了一只猫", "pet 宠物"),
}


@pytest.fixture
def facts(resources, read):
    return TraceIndex(
        (key, trace_of(resources, read(f"Well. {quote}"), NOW.date(), span=Span(6, 6 + len(quote)), label=label))
        for key, (quote, label) in FACTS.items()
    )


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        ("What is my name?", ["name"]),
        ("我叫什么名字", ["name"]),
        ("where do I live", ["home"]),
        ("我住在哪里", ["home"]),
        ("suggest a restaurant", ["spice"]),
        ("推荐一家餐厅", ["spice"]),
        ("Do I have any pets?", ["cat"]),
        ("what is 17 × 23", []),
        ("How does a jet engine work?", []),
    ],
)
def test_picks_the_facts_that_bear_on_a_message(resources, read, facts, query, keys):
    assert [key for key, _ in related(resources, facts, read(query))] == keys


def test_a_removed_fact_is_not_picked(resources, read, facts):
    facts.remove("spice")
    assert related(resources, facts, read("suggest a restaurant")) == []


def test_an_encoder_with_one_vector_of_another_size_works(resources, read):
    def narrowed(text):
        vector = unit(read(text).encoding.vector[:300])
        return replace(read(text), encoding=Encoding(vector, vector[None], [0], [len(text)], True))

    index = TraceIndex((text, trace_of(resources, narrowed(text), NOW.date())) for text in SAID)
    assert related(resources, index, narrowed("How are my bees?"))[0][0] == SAID[0]
    with pytest.raises(EncoderError, match="300 dimensions"):
        related(resources, index, read("How are my bees?"))
