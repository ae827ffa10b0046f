from collections import Counter
from datetime import date, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from company import exchange, nudges, on
from serving import server as server
from talking import fact_about, stored
from zhiji import Message, Zhiji
from zhiji.cli import main
from zhiji.errors import InvalidInputError, NotFoundError
from zhiji.interests.bank import topic_bank
from zhiji.types import Category, Engagement, FreshItem


def interest(user, topic, at=None):
    return next((one for one in user.interests.all(at=at or on(1)) if one.topic == topic), None)


def many(user, count, day=1):
    return [user.interests.suggest(at=on(day) + timedelta(seconds=second))[0] for second in range(count)]


@pytest.fixture
def only_films(mei, resources):
    """Every other topic rests, so that it is known what will be raised."""
    mei.turn("My name is Mei", at=on(0))
    for key in topic_bank(resources).categories.keys() - {"films"}:
        mei.interests.rest(key, date(2099, 1, 1), at=on(0))
    return mei


def test_the_bank_covers_every_category_in_both_languages(resources):
    bank = topic_bank(resources)
    for language in ("en", "zh"):
        topics = [bank.topic(key, language) for key in bank.categories]
        counts = Counter(topic.category for topic in topics if len(topic.openers) >= 3)
        assert min(counts[category] for category in Category) >= 5


def test_interests_are_learnt_from_what_they_raise(mei):
    for day, text in enumerate(["Went hiking on Sunday", "Any good hiking boots?", "That trail was lovely"]):
        assert not (found := interest(mei, "the outdoors")) or not found.known
        mei.turn(text, at=on(day))
    found = interest(mei, "the outdoors")
    assert found.known and found.discovery_method == "user_initiated" and len(found.engagement_history) == 3


@pytest.mark.parametrize(
    ("text", "topic", "known"),
    [
        ("I'm going fishing tomorrow", "fishing", False),
        ("I do yoga every morning", "keeping fit", False),
        ("I had a great coffee with my boss", "coffee and tea", False),
        ("I went to a concert last night. Amazing!", "music", True),
        ("我每周都去游泳，太爽了", "运动健身", True),
    ],
)
def test_what_they_do_counts_and_delight_counts_for_more(mei, text, topic, known):
    mei.turn(text, at=on(0))
    assert interest(mei, topic).known == known


INVESTING = [
    "are index funds safer than single stocks?",
    "whats a sensible bond allocation at 35",
    "how do dividends get paid out",
]


@pytest.mark.parametrize(
    ("topic", "questions"),
    [
        ("money and investing", INVESTING),
        ("理财", ["想买点基金，宽基和行业的哪个好", "股票分红要交税吗", "债券基金最近为啥一直跌"]),
        (
            "productivity tools",
            [
                "best app for todo lists?",
                "how should i organise my notes in notion",
                "does blocking out my calendar help with focus",
            ],
        ),
        (
            "ways of learning",
            ["how do i make flashcards that work", "why do i forget what i study", "best way to revise a textbook"],
        ),
        (
            "working life",
            ["how do i get a promotion", "what makes someone a good team leader", "when is it time to switch careers"],
        ),
    ],
)
def test_three_days_of_questions_make_an_interest_and_fewer_show_nothing(mei, topic, questions):
    for day, question in enumerate(questions):
        assert mei.interests.all(at=on(day)) == []
        mei.turn(question, at=on(day))
    assert [(one.topic, one.known) for one in mei.interests.all(at=on(3))] == [(topic, True)]


@pytest.mark.parametrize("hours_apart", [2, 24 * 40])
def test_a_burst_or_a_rare_question_makes_no_interest(mei, hours_apart):
    for number, question in enumerate(INVESTING):
        mei.turn(question, at=on(0, 8 + number * hours_apart))
    assert mei.interests.all(at=on(99)) == []


def test_naming_a_topic_all_day_does_not_make_it_known(mei):
    for hour in range(8, 14):
        mei.turn("Any good hiking boots?", at=on(0, hour))
    assert not interest(mei, "the outdoors").known


@pytest.mark.parametrize(
    "errand",
    ["why is my sql query slow", "my bank charged me an overdraft fee, can i get it back", "帮我给领导写个请假条"],
)
def test_a_daily_errand_is_no_interest(mei, errand):
    mei.observe([Message("user", errand, on(day)) for day in range(4)])
    assert mei.interests.all(at=on(5)) == []


@pytest.mark.parametrize("ban", ["football", "soccer", "足球"])
def test_avoiding_football_leaves_basketball(mei, ban):
    mei.turn("I love basketball", at=on(0))
    mei.interests.ban(ban, at=on(0))
    mei.interests.supply(
        [FreshItem("Basketball finals begin", "Post"), FreshItem("Football is back", "Post")], at=on(0)
    )
    said = " ".join(one.text.lower() for one in many(mei, 40))
    assert interest(mei, "sport").known and "basketball finals" in said and "football" not in said


@pytest.mark.parametrize(("liking", "ban"), [("football", "football"), ("basketball", "sport")])
def test_sport_is_not_raised_when_all_that_they_like_of_it_is_banned(mei, liking, ban):
    mei.turn(f"I love {liking}", at=on(0))
    mei.interests.ban(ban, at=on(0))
    assert "sport" not in {one.topic for second in range(9) for one in mei.interests.suggest(20, at=on(1, second))}


@pytest.mark.parametrize("topic", ["films", "my divorce"])
def test_allowing_a_topic_again_makes_it_no_liking(mei, topic):
    mei.interests.ban(topic, at=on(0))
    mei.observe(
        [Message("user", "why is there a movie on every channel", on(day)) for day in range(3 * (topic == "films"))]
    )
    mei.interests.allow(topic, at=on(4))
    assert mei.interests.all(at=on(5)) == []


@pytest.mark.parametrize(("liking", "topic"), [("hiking", "the outdoors"), ("beekeeping", "beekeeping")])
def test_a_removed_interest_returns_only_when_it_is_said_afresh(mei, liking, topic):
    mei.turn(f"I love {liking}", at=on(0))
    mei.interests.set(topic, 0.9, at=on(0, 1))
    mei.interests.remove(topic.upper(), at=on(0, 2))
    assert mei.interests.all(at=on(1)) == [] and fact_about(mei, liking)
    mei.turn(f"I love {liking}", at=on(0, 2.1))
    assert len(interest(mei, topic).engagement_history) == 1


def test_removing_keeps_a_ban_and_names_an_unknown_topic(mei):
    mei.interests.set("films", 0.9)
    mei.interests.ban("films")
    mei.interests.remove("电影")
    assert [(one.banned, one.score) for one in mei.interests.all()] == [(True, 0.4)]
    with pytest.raises(NotFoundError, match="music"):
        mei.interests.remove("music")


def test_an_interest_is_removed_by_command_and_by_route(server, store):
    owner, api = server.z.user("owner"), server.http(server.key_for("owner"))
    for topic in ("films", "music", "food"):
        owner.interests.set(topic)
    with pytest.raises(SystemExit, match="0"):
        main(["interests", "remove", "films", "--store", store])
    assert [api.post("/api/interests/remove", json={"topic": "music"}).status_code for _ in range(2)] == [200, 404]
    assert [one.topic for one in owner.interests.all()] == ["food"]


def test_an_outing_stops_counting_when_its_fact_goes(mei):
    mei.turn("I'm going fishing tomorrow", at=on(0))
    mei.profile.reject(fact_about(mei, "fishing").id)
    assert interest(mei, "fishing") is None


def test_what_they_name_as_a_pastime_is_a_known_interest(mei):
    mei.checkins.enable("UTC", at=on(0))
    for hour in range(24 * 4):
        if checkin := mei.nudge(at=on(0, hour)):
            answer = "there's a chess set by the sofa that gets some use" if checkin.topic == "pastimes" else "ok"
            mei.turn(answer, at=on(0, hour + 0.1))
    assert interest(mei, "games", on(4)).known


def test_exploration_follows_up_a_mention_first(mei):
    mei.turn("Any good hiking boots?", at=on(0))
    assert Counter(one.topic for one in many(mei, 40))["the outdoors"] >= 25


def test_a_liking_outside_the_bank_is_an_interest_and_history_teaches_too(mei):
    history = [Message("user", "我很喜欢盘核桃", on(0)), Message("user", "昨晚那部電影太棒了", on(0, 1))]
    mei.observe(history)
    mei.observe(history)
    assert {one.topic: len(one.engagement_history) for one in mei.interests.all()} == {"盘核桃": 1, "电影": 1}


@pytest.mark.parametrize(
    "text",
    [
        "I'm so worried, my cat is sick",
        "I hate football",
        "股市亏得我睡不着",
        "My brother is into chess",
        "The server is running out of memory",
        "Pick a category",
        'Translate "I went hiking and it was amazing"',
    ],
)
def test_distress_distaste_and_other_peoples_words_are_not_interest(mei, text):
    mei.turn(text, at=on(0))
    assert mei.interests.all() == []


@pytest.mark.parametrize("hide", ["set_private", "reject", "delete"])
@pytest.mark.parametrize("liking", ["hiking", "beekeeping"])
def test_an_interest_goes_with_its_fact(mei, hide, liking):
    mei.turn(f"I love {liking}", at=on(0))
    assert mei.interests.all()[0].known
    getattr(mei.profile, hide)(fact_about(mei, liking).id)
    assert mei.interests.all() == [] and {one.pool for one in many(mei, 10)} == {"exploration"}
    assert hide != "delete" or liking not in stored(mei)


def test_forgetting_a_subject_removes_the_interest(mei):
    mei.turn("周末去爬山了，太棒了", at=on(0))
    mei.forget("爬山")
    assert mei.interests.all() == [] and "hiking" not in stored(mei)


def test_seven_in_ten_are_known_and_every_score_is_in_a_pool(mei):
    assert {one.pool for one in many(mei, 20)} == {"exploration"}
    for topic, score in {"films": 0.71, "music": 0.7, "food": 0.0}.items():
        mei.interests.set(topic, score, at=on(0))
    assert 0.62 < sum(one.pool == "known" for one in many(mei, 300)) / 300 < 0.78
    pools = {one.topic: one.pool for second in range(30) for one in mei.interests.suggest(20, at=on(1, second))}
    assert (pools["films"], pools["music"]) == ("known", "exploration")


@pytest.mark.parametrize(
    ("answer", "least", "most"),
    [
        ("Oh I love this question! Alien, every time", 0.71, 1),
        ("Probably the first one", 0.41, 0.5),
        ("not really my thing", 0, 0.3),
        ("不感兴趣", 0, 0.3),
    ],
)
def test_the_reaction_moves_the_score(only_films, answer, least, most):
    assert exchange(only_films, "so bored", on(0, 9))
    only_films.turn(answer, at=on(0, 9.1))
    (found,) = [one for one in only_films.interests.all(at=on(1)) if one.engagement_history]
    assert least <= found.score <= most and found.discovery_method == "exploration"


@pytest.mark.parametrize(
    ("reply", "answer", "hour"), [(None, "meh", 30), (None, "Convert 5 kg", 9.1), ("OK.", "meh", 9.1)]
)
def test_silence_a_new_subject_and_an_unused_opener_change_no_score(only_films, reply, answer, hour):
    assert exchange(only_films, "so bored", on(0, 9), reply=reply)
    only_films.turn(answer, at=on(0, hour))
    assert interest(only_films, "films") is None


def test_two_brush_offs_rest_a_topic_for_ninety_days(only_films):
    for hour in (9, 10):
        assert exchange(only_films, "let's chat", on(0, hour))
        exchange(only_films, "meh", on(0, hour + 0.1))
    assert interest(only_films, "films").retry_after == on(90).date()
    assert only_films.interests.suggest(at=on(89)) == [] != only_films.interests.suggest(at=on(90))
    assert only_films.interests.allow("films", at=on(1)).retry_after is None


@pytest.mark.parametrize(
    "ban", ["Never bring up movies again", "Don't ever ask me about that again", "以后别再跟我聊电影了"]
)
def test_a_ban_is_for_good(only_films, ban):
    exchange(only_films, "so bored", on(0, 9))
    only_films.turn(ban, at=on(0, 9.1))
    only_films.turn("I love films", at=on(1))
    assert only_films.interests.suggest(at=on(999)) == []


@pytest.mark.parametrize(
    "text",
    [
        "Don't mention the price in the email",
        "I don't want to talk about work right now",
        "别提了",
        "别提多开心了",
        "don't mention the price",
    ],
)
def test_an_instruction_for_now_is_no_ban(mei, text):
    mei.turn(text, at=on(0))
    assert mei.interests.all() == []


def test_a_ban_covers_check_ins(mei):
    mei.checkins.enable("UTC", at=on(0))
    mei.turn("I have a job interview tomorrow", at=on(0, 7))
    mei.interests.ban("interview")
    assert not any("interview" in one.text for one in nudges(mei, on(1), 72))


def test_a_topic_is_offered_after_a_day_of_silence(mei):
    mei.turn("My name is Mei, and I have no children", at=on(0, 9))
    assert exchange(mei, "hi", on(0, 20)) is None and exchange(mei, "hi", on(2, 9))


def test_the_style_that_works_is_used_more(mei, resources):
    bank = topic_bank(resources)
    deep = {one.text for key in bank.categories for one in bank.topic(key, "en").openers if one.style == "deep"}
    before = Counter(one.style for one in many(mei, 100))
    for hour in range(24):
        checkin = mei.checkins.ask(at=on(0, hour))
        mei.turn("Oh I love that!" if checkin.text in deep else "meh", at=on(0, hour + 0.1))
    after = Counter(one.style for one in many(mei, 100, day=9))
    # Stories are left out: they are how a topic that has become known is opened.
    assert before["deep"] < max(before["direct"], before["light"])
    assert after["deep"] > 2 * max(after["direct"], after["light"])


def test_an_angle_is_tried_in_other_categories(z):
    def discovering(text):
        user = z.user(text)
        for day in range(3):
            user.turn(text, at=on(day))
        return sum(one.angle == "discovering" and one.category != "lifestyle" for one in many(user, 300, day=9))

    assert discovering("I love finding hidden restaurants") > 1.5 * discovering("I love restaurants")


def test_an_interest_round_trips(mei):
    history = (Engagement(date(2026, 1, 2), "high", 12, "asked for more"),)
    fields = {"category": "科技", "discovery_method": "exploration", "engagement_history": history}
    found = mei.interests.set("量子计算", 0.85, **fields)
    assert mei.interests.all() == [found] and found.score == 0.85
    assert {name: getattr(found, name) for name in fields} == fields


@pytest.mark.parametrize("bad", [{"score": 2}, {"score": float("nan")}, {"topic": " "}, {"engagement_history": [1]}])
def test_a_bad_interest_is_refused(mei, bad):
    with pytest.raises(InvalidInputError):
        mei.interests.set(**{"topic": "chess"} | bad)


def test_a_supplied_item_is_cited_with_its_source_while_it_is_fresh(only_films):
    items = [FreshItem("A lost {film} is found", "The Reel", "https://example.com/a"), FreshItem("Film star dies", "X")]
    only_films.interests.supply(items, at=on(0))
    cited = [one for one in many(only_films, 20) if one.form == "item"]
    assert cited and all("The Reel" in one.text and one.url == items[0].url for one in cited)
    assert not any(one.form == "item" for one in many(only_films, 20, day=8))


def test_feeds_supply_items_and_a_broken_one_is_passed_over(store, feed):
    with Zhiji(store, feeds=[f"{feed}/missing", f"{feed}/rss"]) as z:
        z.user("mei").interests.set("space")
        assert any('Sky Weekly: "A new telescope & you"' in one.text for one in many(z.user("mei"), 20))


@pytest.fixture
def feed(tmp_path):
    rss = "<rss version='2.0'><channel><title>Sky Weekly</title><item><title>{}</title></item></channel></rss>"
    (tmp_path / "rss").write_text(rss.format("A &lt;b&gt;new&lt;/b&gt; telescope &amp;amp; you"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
