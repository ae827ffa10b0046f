import json
import struct
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exports import (
    MARCH,
    as_bytes,
    as_lines,
    chatgpt,
    claude,
    deepseek,
    gemini,
    open_webui,
    texts,
    upload,
    values,
    zipped,
)
from serving import server  # noqa: F401
from zhiji.cli import main
from zhiji.errors import InvalidInputError, NotLearningError, TooLargeError
from zhiji.integrations.importing import import_history
from zhiji.transfer import json_items as items
from zhiji.transfer.times import read_time

LINES = ["我对花生过敏", "记住了。", "I live in Oslo.", "Nice."]
MESSAGES = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(LINES)]
FORMATS = {
    "chatgpt": as_bytes([chatgpt("a", *LINES)]),
    "chatgpt zip": zipped(
        {"conversations.json": [chatgpt("a", *LINES)], "files/log.json": [{"role": "user", "content": "no"}]}
    ),
    "split and nested": zipped(
        {
            "part/inner.zip": zipped({"conversations-000.json": [chatgpt("a", *LINES[:2])]}),
            "conversations-001.json": [chatgpt("b", *LINES[2:], at=MARCH + timedelta(days=1))],
            "__MACOSX/._conversations-001.json": b"\x00\x05",
        }
    ),
    "claude": as_bytes([claude("a", *LINES)]),
    "claude zip": zipped({"data/conversations.json": [claude("a", *LINES)], "data/users.json": [{}]}),
    "deepseek": zipped({"conversations.json": [deepseek("a", *LINES)], "user.json": {}}),
    "gemini": zipped(
        {
            "Takeout/My Activity/Gemini Apps/MyActivity.json": [
                {"header": "Gemini Apps", "title": "Gave feedback: Good response", "time": "2025-03-02T09:00:00Z"},
                *gemini(*LINES),
            ],
            "Takeout/My Activity/Gemini Apps/attached.json": [{"role": "user", "content": "no"}],
        }
    ),
    "gemini in japanese": as_bytes(gemini(*LINES, label="送信したメッセージ: ", header="Gemini アプリ")),
    "open webui": as_bytes([open_webui("a", *LINES)]),
    "open webui's older shape": as_bytes([open_webui("a", *LINES)["chat"]]),
    "messages": as_bytes([{"role": "system", "content": "I am a pirate."}, *MESSAGES]),
    "request": as_bytes({"model": "m", "messages": MESSAGES}),
    "message lines": as_lines(MESSAGES),
    "conversation lines": as_lines([{"messages": MESSAGES[:2]}, {"messages": MESSAGES[2:]}]),
    "saved on windows": b"\xef\xbb\xbf\r\n" + as_lines(MESSAGES).replace(b"\n", b"\r\n\r\n"),
}


def reasons(imported):
    return {skipped.reason: skipped.count for skipped in imported.skipped}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_teaches_the_same_and_only_once(mei, name):
    first = import_history(mei, upload(FORMATS[name]))
    assert texts(mei) == LINES
    assert {(fact.attribute, fact.value) for fact in first.learnt} == {("allergy", "花生"), ("home", "Oslo")}
    before, second = mei.export(), import_history(mei, upload(FORMATS[name]))
    assert (first.added, second.added, second.known, second.learnt) == (4, 0, 4, ())
    assert mei.export() == before


def test_chatgpt_keeps_only_what_the_person_saw(mei):
    chat = chatgpt(
        "a",
        ("system", "You are helpful.", {}),
        ("user", "x", {"content": {"content_type": "user_editable_context", "parts": ["I live in Rome."]}}),
        ("user", "x", {"content": {"content_type": "multimodal_text", "parts": [{"asset_pointer": "f"}, "Look"]}}),
        ("assistant", "search()", {"recipient": "web"}),
        ("tool", "I live in Lima.", {}),
        ("user", "hidden", {"metadata": {"is_visually_hidden_from_conversation": True}}),
        ("assistant", "A cat.", {"create_time": None}),
    )
    edit = {"author": {"role": "user"}, "content": {"parts": ["abandoned"]}, "create_time": 1.8e9}
    chat["mapping"]["edit"] = {"parent": "a-1", "message": edit}
    del chat["mapping"]["a-4"]
    imported = import_history(mei, upload([chat, chatgpt("b", "I live in Bern.", is_do_not_remember=True)]))
    assert texts(mei) == ["Look", "A cat."]
    assert reasons(imported) == {"System, tool or hidden message.": 4, "Conversation marked not to be remembered.": 1}


def test_without_a_current_node_the_latest_branch_is_taken_and_a_cycle_ends(mei):
    chat = chatgpt("a", "Question", "First try", current_node=None)
    again = {"author": {"role": "assistant"}, "content": {"parts": ["Second try"]}, "create_time": 1.8e9}
    chat["mapping"]["again"] = {"parent": "a-0", "message": again}
    chat["mapping"]["root"]["parent"] = "a-0"
    import_history(mei, upload([chat]))
    assert texts(mei) == ["Question", "Second try"]


@pytest.mark.parametrize("edited", [0, 2])
def test_claude_keeps_the_edit_and_not_what_it_replaced(mei, edited):
    chat = claude("a", "Hi", "Hello", "I live in Rome.", "Nice.", "I live in Oslo.", "Good.")
    parents = ["00000000-0000-4000-8000-000000000000", *(f"a-{number}" for number in range(5))]
    parents[4] = parents[edited]
    for message, parent in zip(chat["chat_messages"], parents, strict=True):
        message["parent_message_uuid"] = parent
    import_history(mei, upload([chat]))
    assert texts(mei) == [*["Hi", "Hello"][:edited], "I live in Oslo.", "Good."]


def test_deepseek_and_open_webui_keep_one_branch(z):
    seek, web = deepseek("a", "Question", "First", "x", "Second"), open_webui("b", "Question", "Second", "x", "First")
    seek["mapping"]["4"]["parent"] = "1"
    del seek["mapping"]["3"]
    web["chat"]["history"]["messages"]["m3"]["parentId"], web["chat"]["history"]["currentId"] = "m0", "m1"
    for name, chat in {"DeepSeek": seek, "Open WebUI": web}.items():
        assert import_history(z.user(name), upload([chat])).formats == (name,)
        assert texts(z.user(name)) == ["Question", "Second"]


def test_geminis_replies_become_text_in_their_own_conversations(mei):
    activity = gemini("Note: a < b", "It&#39;s <b>so</b>.</p><ul><li>One</li><li>Two</li></ul><p>", "Next", "Yes")
    activity[1]["details"] = [{"url": "https://gemini.google.com/app/9d0b8ac907c407f0"}]
    activity[0]["titleUrl"] = "https://gemini.google.com/app/c/1a2b3c4d"
    import_history(mei, upload(activity))
    assert [one.text for one in mei.history.messages("9d0b8ac907c407f0")] == ["Note: a < b", "It's so.\nOne\nTwo"]


def test_chatgpts_markers_go_and_the_names_in_them_stay(mei):
    reply = (
        'Try \ue200entity\ue202["city","Oslo",0]\ue201 \ue200cite\ue202turn0search1\ue202turn0news2\ue201. '
        "\ue203It is 【cold】\ue204【4:0†source】, see \ue200url\ue202Yr\ue202https://example.com\ue201."
    )
    import_history(mei, upload([chatgpt("a", "What is 【1†a】?", reply)]))
    assert texts(mei) == ["What is 【1†a】?", "Try Oslo. It is 【cold】, see Yr."]


@pytest.mark.parametrize(
    ("export", "cause"),
    [
        ([{"mapping": {"1": {"message": {"pieces": ["I live in Oslo."]}}}}], "is not an export of"),
        ([{"chat_messages": [{"who": "me", "words": "I live in Oslo."}]}], "nothing in it could be imported"),
        ([{"header": "Search", "title": "Searched for Gemini", "products": ["Search"]}], "is not an export of"),
        (zipped({"Takeout/我的活动/Gemini Apps/我的活动记录.html": b"<html>"}), "choose JSON"),
        ([open_webui("a", *LINES), open_webui("b", *LINES, user="u2")], "several people"),
    ],
    ids=range(5),
)
def test_an_export_that_cannot_be_used_fails_the_command(store, mei, tmp_path, capsys, export, cause):
    (tmp_path / "export").write_bytes(as_bytes(export))
    with pytest.raises(SystemExit, match="1"):
        main(["import", str(tmp_path / "export"), "--store", store, "--user", "mei"])
    assert cause in capsys.readouterr().err and texts(mei) == []


def test_old_and_undated_statements_replace_nothing_newer(mei):
    later = MARCH + timedelta(days=90)
    import_history(mei, upload([chatgpt("new", "I live in Berlin.", at=later), chatgpt("old", "I live in Paris.")]))
    import_history(mei, upload([chatgpt("older", "I live in Rome.", at=MARCH - timedelta(days=9))]))
    import_history(mei, upload([{"role": "user", "content": "I live in Lima."}]))
    assert values(mei, "home") == ["Berlin"]


@pytest.mark.parametrize(("said", "is_followed_up"), [(MARCH, False), (MARCH.replace(year=2400), True)])
def test_an_event_that_was_over_when_imported_is_not_followed_up(mei, said, is_followed_up):
    mei.checkins.enable("UTC", at=said)
    import_history(mei, upload([{"role": "user", "content": "I have an interview tomorrow.", "at": str(said)}]))
    assert ("interview" in mei.nudge(at=said + timedelta(days=2, hours=9)).text) == is_followed_up


def test_short_ids_that_recur_in_another_file_lose_nothing(mei):
    for text in ("One", "Two"):
        import_history(mei, upload([{"id": 1, "role": "user", "content": text}] * 2))
    assert sorted(texts(mei)) == ["One", "One", "Two", "Two"]


def test_an_interrupted_import_resumes(mei):
    export = [{"role": "user", "content": f"n{n}", "timestamp": 1_700_000_000 + n} for n in range(300)]

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_history(mei, upload(export), progress=interrupt)
    kept, seen = len(texts(mei)), []
    imported = import_history(mei, upload(export), progress=lambda *step: seen.append(step))
    assert 0 < kept == imported.known < 300
    assert texts(mei) == [row["content"] for row in export]
    assert seen[-1] == (300, 300)


def test_what_was_forgotten_stays_forgotten(mei):
    import_history(mei, upload(FORMATS["chatgpt"]))
    mei.forget("花生")
    assert import_history(mei, upload(FORMATS["claude"])).learnt == ()
    assert "花生" not in json.dumps(mei.export(), ensure_ascii=False)


def test_a_bad_message_or_line_is_skipped_and_reported(mei):
    rows = [
        {"role": "user", "content": "x" * 1_200_000},
        {"role": "user", "content": "When?", "created_at": "01/02/2024"},
        {"role": "narrator", "content": "Meanwhile"},
        {"role": "user", "content": {"odd": 1}},
        7,
    ]
    deep = b'{"role": ' + b"[" * 500 + b"]" * 500 + b"}\n"
    data = as_lines(MESSAGES[:1]) + as_lines(rows) + deep + b'{"role": "user", "con\n' + as_lines(MESSAGES[1:2])
    imported = import_history(mei, upload(data))
    assert texts(mei) == LINES[:2]
    assert [skipped.first for skipped in imported.skipped] == [f"upload, line {n}" for n in range(2, 9)]


def test_an_oversized_conversation_is_skipped(mei, monkeypatch):
    monkeypatch.setattr(items, "MAX_ITEM_TOKENS", 200)
    imported = import_history(mei, upload([chatgpt("big", *LINES * 5), chatgpt("small", "Hello")]))
    assert texts(mei) == ["Hello"]
    assert "too large" in imported.skipped[0].reason


def declaring(archive, size):
    """The same ZIP, with its directory claiming that its member inflates to `size`."""
    at = archive.rindex(b"PK\x01\x02") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)}) if depth else FORMATS["chatgpt zip"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"[]", "no items"),
        (lambda: FORMATS["chatgpt"][:-40], "cut off"),
        (lambda: FORMATS["chatgpt zip"][:-40], "cut off or damaged"),
        (lambda: FORMATS["claude zip"][:70] + b"\0" * 30 + FORMATS["claude zip"][100:], "damaged"),
        (lambda: b"<!doctype html>", "neither JSON nor a ZIP"),
        (lambda: b"\x89PNG\r\n", "not UTF-8"),
        (lambda: b'[\n{"a": oops}]', "not valid JSON"),
        (lambda: b'{"name": "left-pad"}', "is not an export of ChatGPT"),
        (lambda: zipped({"photo.jpg": b"x"}), "no conversations.json"),
        (lambda: nested(3), "3 deep"),
        (lambda: declaring(zipped({"conversations.json": []}), 3 * 2**30), "inflates"),
        (lambda: b"[" * 1_000_000, "too deep"),
        (lambda: b'["' + b"a" * 33_000_000, "past the limit"),
    ],
)
def test_an_unusable_file_gets_its_cause_and_stores_nothing(z, mei, data, cause):
    with pytest.raises(InvalidInputError, match=cause) as raised:
        import_history(mei, upload(data()))
    assert isinstance(raised.value, TooLargeError) == (cause in ("inflates", "too deep", "past the limit"))
    assert z.users() == []


def test_nothing_is_imported_while_paused(mei):
    mei.pause()
    with pytest.raises(NotLearningError):
        import_history(mei, upload(FORMATS["chatgpt"]))


@given(st.lists(st.text(st.sampled_from('a\\"udc0😀猫\udc00')), min_size=1), st.integers(1, 30))
def test_items_do_not_depend_on_where_chunks_end(strings, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(items, "_CHUNK", size)
        read = [item for _, item in items.read_items(upload(json.dumps(strings, indent=1).encode()), "a.json")]
    assert read == [text.replace("\udc00", "\ufffd") for text in strings]


@pytest.mark.parametrize(
    "spelling",
    [
        1705311000,
        1705311000000,
        "1705311000.0",
        "2024-01-15T09:30:00Z",
        "2024-01-15 17:30:00+08:00",
        "2024/1/15 9:30",
        "2024年1月15日 09:30",
        "２０２４．０１．１５ 09:30",
        "15.01.2024 09:30",
        "1/15/2024 9:30 AM",
        "Mon, 15 Jan 2024 09:30:00 GMT",
        "Jan 15, 2024 5:30 PM GMT+8",
    ],
)
def test_time_spellings(spelling):
    assert read_time(spelling) == datetime(2024, 1, 15, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize("spelling", ["01/02/2024", "09:30", "Jan 15", "soon", "2024/1/15 9:30 CST", 5, 1e99])
def test_a_time_that_could_mean_several_things_is_refused(spelling):
    with pytest.raises(InvalidInputError, match="ambiguous"):
        read_time(spelling)


def mem0(*memories, user_id="m", at="2024-07-20T10:00:00-07:00"):
    return [{"id": text, "memory": text, "user_id": user_id, "created_at": at, "updated_at": None} for text in memories]


def test_mem0_memories_are_inferences_that_yield_to_the_person(mei):
    dump = {"results": mem0("User lives in Oslo", "用户对花生过敏", "Likes pizza")}
    learnt = import_history(mei, upload(dump)).learnt
    assert {(fact.attribute, fact.source, fact.needs_confirmation) for fact in learnt} == {
        ("home", "inferred", False),
        ("allergy", "inferred", True),
        ("likes", "inferred", False),
    }
    import_history(mei, upload(mem0("Lives in Rome", at="2020-01-01")))
    assert (values(mei, "home"), texts(mei)) == (["Oslo"], [])
    mei.turn("I live in Berlin.")
    mei.forget("pizza")
    assert import_history(mei, upload(dump)).added == 0
    assert (values(mei, "home"), values(mei, "likes")) == (["Berlin"], [])


def test_a_mem0_dump_of_several_people_is_not_mixed(z, mei):
    dump = mem0("Lives in Oslo", user_id="mei") + mem0("Likes pizza", user_id="li")
    assert [fact.value for fact in import_history(mei, upload(dump)).learnt] == ["Oslo"]
    with pytest.raises(InvalidInputError, match=r"2 people \(li, mei\)"):
        import_history(z.user("bo"), upload(dump))


def test_the_command_takes_a_folder_and_says_what_it_learnt(store, tmp_path, capsys):
    folder = tmp_path / "聊天 记录"
    folder.mkdir()
    (folder / "conversations.json").write_bytes(as_bytes([chatgpt("a", ("system", "Hi", {}), ("user", LINES[0], {}))]))
    for path, status, words in [(folder, 0, "allergy: 花生\nSkipped 1: System"), (folder / "no", 1, "No such file")]:
        with pytest.raises(SystemExit) as stopped:
            main(["import", str(path), "--store", store])
        assert stopped.value.code == status
        assert words in "".join(capsys.readouterr())


def test_uploads_reach_only_the_caller_and_report_progress(server):  # noqa: F811
    client = server.http(server.key_for("mei"))
    stream = client.post("/api/import/stream", content=FORMATS["chatgpt zip"]).text
    assert stream.index('data: {"done": 4, "total": 4}') < stream.index("event: done")
    padded = FORMATS["chatgpt"] + b" " * 17 * 2**20
    assert client.post("/api/import", content=padded).json()["known"] == 4
    assert server.z.users() == ["mei"]
    refused = client.post("/api/import", params={"name": "a.json"}, content=b"[{")
    assert (refused.status_code, refused.json()["error"]["message"][:31]) == (400, "Cannot import a.json. It is cut")
    assert "event: error" in client.post("/api/import/stream", content=b"[{").text
    assert server.http("wrong").post("/api/import", content=b"[]").status_code == 401
