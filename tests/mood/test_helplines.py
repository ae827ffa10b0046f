from zoneinfo import ZoneInfo

import pytest

from zhiji.errors import InvalidInputError
from zhiji.mood.helplines import helplines
from zhiji.resources import Resources
from zhiji.text.zones import parse_zone


@pytest.mark.parametrize(
    ("zone", "region", "language", "expected"),
    [
        ("Asia/Shanghai", "US", "zh", "全国心理援助热线 12356"),
        ("Asia/Chongqing", None, "en", "hotline on 12356"),
        ("Asia/Taipei", "CN", "zh", "安心專線 1925"),
        ("US/Eastern", None, "zh", "988"),
        ("UTC+8", "sg", "en", "1767"),
        ("UTC", " uk ", "en", "Samaritans on 116 123"),
        ("Australia/Perth", None, "ja", "Lifeline on 13 11 14"),
    ],
)
def test_help_fits_the_zone_then_the_region(resources, zone, region, language, expected):
    assert expected in helplines(resources, zone=parse_zone(zone), region=region, language=language)


@pytest.mark.parametrize("language", ["zh", "en"])
def test_an_unknown_or_unlisted_place_gets_the_directory(resources, language):
    default = helplines(resources, zone=None, region=None, language=language)
    assert "findahelpline.com" in default
    assert helplines(resources, zone=ZoneInfo("Africa/Nairobi"), region="US", language=language) == default


def test_own_helplines_need_a_default(tmp_path):
    (tmp_path / "helplines.toml").write_text('[US]\nen = "the campus line"')
    with pytest.raises(InvalidInputError, match="default"):
        helplines(Resources(tmp_path), zone=None, region="US", language="en")
