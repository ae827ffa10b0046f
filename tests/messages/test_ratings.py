import pytest

from serving import server as server
from talking import START, fact_about, later, stored
from zhiji import Message, Zhiji
from zhiji.errors import InvalidInputError, NotFoundError, NotLearningError
from zhiji.evaluation import best_and_worst, compare_variants
from zhiji.evaluation.results import Figure


def exchange(user, text="Hello", reply="Hi", at=START):
    return user.replied(reply, at=at, to=user.turn(text, at=at))


@pytest.mark.both_databases
def test_a_rating_outlives_a_restart_and_can_be_added_to(store):
    with Zhiji(store) as z:
        reply_id = exchange(z.user("mei"), "今天好累", "辛苦了")
        z.user("mei").ratings.rate(reply_id, 2, empathy=4)
    with Zhiji(store) as z:
        z.user("mei").ratings.rate(reply_id, 5, comfort=3)
        (rating,) = z.user("mei").ratings.list()
        assert z.user("li").ratings.list() == []
    assert rating.scores == {"overall": 5, "empathy": 4, "comfort": 3}
    assert (rating.reply_id, rating.template, rating.message, rating.reply) == (reply_id, "v1", "今天好累", "辛苦了")


@pytest.mark.parametrize("score", [0, 6, 2.5, "3", True, None])
def test_a_bad_score_is_refused(mei, score):
    with pytest.raises(InvalidInputError, match="score"):
        mei.ratings.rate(exchange(mei), score)
    assert mei.ratings.list() == []


def test_only_the_persons_own_replies_can_be_rated_and_only_while_learning(z, mei):
    reply_id = exchange(mei)
    with pytest.raises(InvalidInputError, match="own message"):
        mei.ratings.rate(mei.history.messages()[0].id, 5)
    with pytest.raises(NotFoundError):
        z.user("li").ratings.rate(reply_id, 5)
    mei.pause()
    with pytest.raises(NotLearningError):
        mei.ratings.rate(reply_id, 5)


def test_a_rating_is_forgotten_with_its_reply(mei):
    mei.ratings.rate(exchange(mei, "I adopted a cat called Miso.", "Lovely!"), 5)
    kept = mei.ratings.rate(exchange(mei, "What is 2 + 2?", "4", at=later(hours=2)), 3)
    mei.forget("Miso")
    assert [rating["id"] for rating in mei.export()["ratings"]] == [kept.reply_id]
    mei.ratings.remove(kept.reply_id)
    assert '"ratings"' not in stored(mei)


def test_a_regenerated_reply_does_not_inherit_the_rating(mei):
    brief = mei.turn("Hello", at=START)
    mei.ratings.rate(mei.replied("Go away", at=START, to=brief), 1)
    mei.replied("Hi!", at=START, to=brief)
    assert mei.ratings.list() == []


def test_examples_are_ranked_and_withhold_what_is_private(mei):
    mei.ratings.rate(exchange(mei, "I live in Leeds. Any ideas for Sunday?", "Leeds has good parks."), 5)
    for hour, score in enumerate([4, 3, 2, 1], 1):
        mei.ratings.rate(exchange(mei, reply=f"Reply {score}", at=later(hours=hour)), score)
    mei.profile.set_private(fact_about(mei, "Leeds").id, True)
    examples = best_and_worst([mei])
    assert [rating.reply for rating in examples.best] == ["… has good parks.", "Reply 4"]
    assert [rating.reply for rating in examples.worst] == ["Reply 1", "Reply 2"]
    assert "Leeds" not in repr(examples)


def test_the_report_counts_each_person_once_and_leaves_out_imports(z):
    busy, quiet = z.user("busy"), z.user("quiet")
    for at in [START, later(minutes=1), later(minutes=2), later(days=1)]:
        busy.ratings.rate(exchange(busy, at=at), 5)
    quiet.observe([Message("user", "Hi", later(days=-1)), Message("assistant", "Hey", later(days=-1), id="old")])
    assert quiet.ratings.rate("old", 5).template is None
    quiet.ratings.rate(exchange(quiet), 1)
    report = compare_variants([busy, quiet], at=later(days=2))["v1"]
    assert (report.people, report.conversations, report.turns, report.ratings) == (2, 3, 5, 5)
    assert report.figures["overall"] == Figure(3, 2)
    assert report.figures["empathy"] == Figure(None, 0)
    assert report.figures["turns_per_conversation"] == Figure(1.5, 2)
    assert report.figures["next_day_return"] == Figure(0.5, 2)


def test_talking_past_midnight_is_not_a_return(mei):
    exchange(mei, at=later(hours=17, minutes=55))
    exchange(mei, at=later(hours=18, minutes=5))
    assert compare_variants([mei], at=later(days=5))["v1"].figures["next_day_return"] == Figure(0, 1)


def test_ratings_over_http(server):
    mei = server.http(server.key_for("mei"))
    path = f"/api/messages/{exchange(server.z.user('mei'))}/rating"
    assert mei.put(path, json={"overall": 5, "naturalness": 4}).json()["scores"] == {"overall": 5, "naturalness": 4}
    assert all(mei.put(path, json=body).is_client_error for body in [{}, {"overall": 9}, {"overal": 3}])
    assert server.api.put(path, json={"overall": 1}).status_code == 404
    assert mei.get("/api/ratings/examples").json()["best"] == mei.get("/api/ratings").json()["items"] != []
    assert mei.get("/api/ratings/report").status_code == 403
    assert server.api.get("/api/ratings/report").json()["v1"]["figures"]["overall"] == {"mean": 5, "count": 1}
    assert mei.delete(path).is_success
    assert mei.get("/api/ratings").json()["total"] == 0
