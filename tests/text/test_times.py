from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zhiji.text.dates import REPEAT, first_moment, read_when
from zhiji.text.spelling import fold

MONDAY = datetime(2026, 3, 2, 10, 5, tzinfo=ZoneInfo("Europe/London"))


def moment(resources, words, now=MONDAY):
    found = first_moment(read_when(resources, fold(words), now), now)
    return found and f"{found:%a %d %H:%M}"


@pytest.mark.parametrize(
    ("meant", "spellings"),
    [
        (
            "Tue 03 09:00",
            ["tomorrow at 9", "tmrw 9", "9AM tomorrow", "tomorrow", "明天九点", "明天上午９：００", "2026-03-03 09:00"],
        ),
        (
            "Tue 03 07:30",
            ["at seven thirty tomorrow", "half 7 tomorrow", "730am", "明早七点半", "3号早上七点半", "on 3rd 7:30am"],
        ),
        ("Mon 02 15:00", ["at 3", "3pm", "this afternoon", "下午三點", "三点"]),
        ("Mon 02 21:00", ["at 9", "tonight at 9", "今晚九点", "晚九点"]),
        ("Mon 02 23:00", ["tonight at 11", "今晚十一点", "今晚11点", "晚上十一點"]),
        ("Mon 09 09:00", ["monday at 9", "next week", "下周一九点", "周一九点"]),
        ("Fri 06 16:45", ["fri quarter to 5", "Friday 4:45pm", "周五下午四点三刻", "星期五差一刻五点"]),
        ("Tue 17 11:00", ["17th 11am", "March 17 at 11", "十七号上午十一点"]),
        ("Tue 03 01:00", ["tonight at 1", "1am", "今晚一点"]),
        ("Mon 02 10:35", ["in half an hour", "in 30 mins", "半小时后", "过三十分钟"]),
        ("Mon 02 11:35", ["in an hour and a half", "一个半小时后"]),
        (None, ["today at 8am", "soon", "at 25:00", "有一点事", "yesterday"]),
    ],
)
def test_times_as_people_type_them(resources, meant, spellings):
    assert {words: moment(resources, words) for words in spellings} == dict.fromkeys(spellings, meant)


@pytest.mark.parametrize(
    ("rule", "first", "spellings"),
    [
        ("FREQ=DAILY", "Mon 02 21:00", ["every day at 9pm", "daily at 21:00", "每天晚上九点", "每晚9点"]),
        ("FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR", "Tue 03 07:30", ["weekdays at 7:30", "工作日七点半", "每周一到周五7:30"]),
        ("FREQ=WEEKLY;BYDAY=MO,WE,FR", "Wed 04 08:00", ["every mon, wed and fri at 8", "每周一三五八点"]),
        ("FREQ=MONTHLY;BYMONTHDAY=1", "Wed 01 09:00", ["1st of every month", "monthly on the 1st", "每月一号"]),
        ("FREQ=HOURLY;INTERVAL=6", "Mon 02 16:05", ["every 6 hours", "每隔六个小时"]),
    ],
)
def test_repeats(resources, rule, first, spellings):
    read = {words: (read_when(resources, fold(words), MONDAY).repeat, moment(resources, words)) for words in spellings}
    assert read == dict.fromkeys(spellings, (rule, first))


def test_before_they_have_slept_tomorrow_is_the_day_that_has_begun(resources):
    assert moment(resources, "明早八点", MONDAY.replace(hour=0, minute=40)) == "Mon 02 08:00"


PIECES = "every at in on the 0 7 12 24 31 99 half past to pm fri hours month tomorrow 每 周 月 点 半 后 十 三 号 晚 : -"


@given(st.lists(st.sampled_from([*PIECES.split(), " ", " ", " "]), max_size=9), st.integers(0, 400 * 24))
def test_any_words_give_a_time_to_come_or_none(resources, pieces, hours):
    now = MONDAY + timedelta(hours=hours)
    when = read_when(resources, "".join(pieces), now)
    found = first_moment(when, now)
    assert found is None or found > now
    assert when.repeat is None or REPEAT.fullmatch(when.repeat)
