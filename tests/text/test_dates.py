from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhiji.errors import InvalidInputError
from zhiji.text.dates import find_dates, next_birthday, read_birthday
from zhiji.text.spelling import fold

TODAY = date(2025, 6, 11)  # a Wednesday


def read(resources, text, today=TODAY, **options):
    found = find_dates(resources, fold(text), today, **options)
    return " ".join(str(one.first) if one.first == one.last else f"{one.first}/{one.last}" for one in found)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ("明天面试|Tomorrow!|明早", "2025-06-12"),
        ("大后天|in three days|3天后|this Saturday|这周六|on Sat", "2025-06-14"),
        ("前天|the day before yesterday|two days ago|last Monday|本周一", "2025-06-09"),
        ("下周三|下個禮拜三|next Wednesday|Wednesday next week|in a week|下周三一起吃饭", "2025-06-18"),
        ("last Friday|上周五|上个星期五", "2025-06-06"),
        ("on Friday|周五|13号|on the 13th.|Friday 13 June|6/13", "2025-06-13"),
        ("3 June|June 3rd|the third of June|六月三号|６月３日|Jun. 3", "2025-06-03"),
        ("June 3rd, 2024|2024/6/3|2024-06-03T10:00|二〇二四年六月三日|去年6月3号|3 June last year", "2024-06-03"),
        ("25/12/2025|12/25/25|25.12.2025|next Christmas|今年圣诞节|December twenty-fifth 2025", "2025-12-25"),
        ("农历八月十五|中秋|Mid-Autumn Festival", "2025-10-06"),
        ("今年除夕|腊月三十", "2025-01-28"),
        ("大年初二|正月初二", "2025-01-30"),
        ("清明节", "2025-04-04"),
        ("今年冬至", "2025-12-21"),
        ("Easter", "2025-04-20"),
        ("Thanksgiving 2024", "2024-11-28"),
        ("下个月5号|the 5th of next month", "2025-07-05"),
        ("last week|上周", "2025-06-02/2025-06-08"),
        ("this weekend|这周末|周末", "2025-06-14/2025-06-15"),
        ("in May 2023|2023年5月|2023-05", "2023-05-01/2023-05-31"),
        ("去年|last year|in 2024|2024年|a year ago", "2024-01-01/2024-12-31"),
        ("two months ago|两个月前|in April|四月份|last April", "2025-04-01/2025-04-30"),
        ("the last three weeks|最近三周|过去3个星期", "2025-05-21/2025-06-11"),
        ("last summer|去年夏天|summer of 2024", "2024-06-01/2024-08-31"),
        ("月底|the end of the month|late June|六月下旬", "2025-06-21/2025-06-30"),
        ("今年上半年", "2025-01-01/2025-06-30"),
        ("3-5 July|July 3 to July 5|7月3日到5日|7月3号至7月5号", "2025-07-03/2025-07-05"),
        ("since March", "2025-03-01/2025-06-11"),
        ("昨天到明天|yesterday to tomorrow", "2025-06-10/2025-06-12"),
        ("yesterday, and again tomorrow", "2025-06-10 2025-06-12"),
    ],
)
def test_spellings_of_one_date_agree(resources, texts, expected):
    assert {text: read(resources, text) for text in texts.split("|")} == dict.fromkeys(texts.split("|"), expected)


@pytest.mark.parametrize(
    "text",
    [
        *("03/04", "03/04/2024", "31 June", "I may go", "this may help", "April said hi", "I sat in the sun"),
        *("Python 3.12", "open 24/7", "every Friday", "on Fridays", "my last day", "in 2000 words", "Spring Boot"),
        *(
            "今年30岁",
            "每周三",
            "一周三次",
            "以后天天跑步",
            "地铁2号线",
            "工作了30年",
            "三个月",
            "我喜欢夏天",
            "9999年前的事",
        ),
    ],
)
def test_what_only_looks_like_a_date(resources, text):
    assert read(resources, text) == ""


@pytest.mark.parametrize(
    ("text", "past", "future"),
    [
        ("on Friday", "2025-06-06", "2025-06-13"),
        ("三月五号", "2025-03-05", "2026-03-05"),
        ("29 February", "2024-02-29", "2028-02-29"),
        ("中秋", "2024-09-17", "2025-10-06"),
        ("31号", "2025-05-31", "2025-07-31"),
    ],
)
def test_preference_settles_what_the_words_leave_open(resources, text, past, future):
    assert (read(resources, text, prefer="past"), read(resources, text, prefer="future")) == (past, future)


def test_last_winter_is_not_the_one_under_way(resources):
    assert read(resources, "last winter", date(2025, 1, 10)) == "2023-12-01/2024-02-29"


def test_span_covers_the_words(resources):
    text = "我下週三要面試"
    (mention,) = find_dates(resources, fold(text), TODAY)
    assert text[slice(*mention.span)] == "下週三"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我生日是三月五号", "03-05"),
        ("I was born on 5 March 1990", "1990-03-05"),
        ("95年3月5日出生", "1995-03-05"),
        ("19950305", "1995-03-05"),
        ("生日3.15", "03-15"),
        ("今天是我生日", "06-11"),
        ("today I learnt her birthday is Feb 29", "02-29"),
        ("my birthday is on 3 July 2025", "07-03"),
        ("我的農曆生日是八月十五", "lunar 08-15"),
        ("腊月廿三", "lunar 12-23"),
        ("农历二月三十", "lunar 02-30"),
        ("我是中秋节出生的", "lunar 08-15"),
        ("今天是我农历生日", "lunar 05-16"),
        ("03-04", "03-04"),
        ("lunar 1990-08-15", "lunar 1990-08-15"),
        *[(text, None) for text in ("03/04", "02-30", "1991-02-29", "in March", "下个月", "")],
    ],
)
def test_read_birthday(resources, text, expected):
    assert read_birthday(resources, fold(text), TODAY) == expected


@pytest.mark.parametrize(
    ("value", "today", "expected"),
    [
        ("06-11", TODAY, TODAY),
        ("1990-03-05", TODAY, date(2026, 3, 5)),
        ("02-29", TODAY, date(2026, 2, 28)),
        ("02-29", date(2028, 1, 1), date(2028, 2, 29)),
        ("lunar 08-15", TODAY, date(2025, 10, 6)),
        ("lunar 12-30", date(2025, 1, 2), date(2025, 1, 28)),
    ],
)
def test_next_birthday(value, today, expected):
    assert next_birthday(value, today) == expected


@pytest.mark.parametrize("value", ["soon", "13-01", "lunar 01-31"])
def test_next_birthday_refuses_what_is_no_birthday(value):
    with pytest.raises(InvalidInputError, match="MM-DD"):
        next_birthday(value, TODAY)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.dates(date(1950, 1, 1), TODAY))
def test_a_written_date_is_read_back(resources, day):
    for text in (f"{day:%d %B %Y}", f"{day:%b %d, %Y}", f"{day.year}年{day.month}月{day.day}日", str(day)):
        assert read(resources, text) == read_birthday(resources, fold(text), TODAY) == str(day)
    assert timedelta(0) <= next_birthday(str(day), TODAY) - TODAY <= timedelta(366)


PIECES = [
    *"上下个周月年号日初底到前后十三两半0139/-. ",
    "农历",
    "去年",
    "last ",
    "may ",
    "week ",
    "ago ",
    "in ",
    "2024",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.sampled_from(["past", "future", "nearest"]))
def test_any_text_gives_ordered_ranges(resources, text, prefer):
    found = find_dates(resources, text, TODAY, prefer=prefer)
    assert all(one.first <= one.last for one in found)
    edges = [edge for one in found for edge in one.span]
    assert edges == sorted(edges)
