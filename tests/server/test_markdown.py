"""Replies as HTML."""

import re
from html.parser import HTMLParser

import pytest

from zhiji.server.markdown import as_html


def tags(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**注意：**别放*太多*盐", "<p><strong>注意：</strong>别放<em>太多</em>盐</p>"),
        ("2*3*4 and snake_case_name, `a*b*<br>`", "<p>2*3*4 and snake_case_name, <code>a*b*&lt;br&gt;</code></p>"),
        ("床前明月光\n疑是地上霜<br/>完", "<p>床前明月光<br>疑是地上霜<br>完</p>"),
        ("# Plan\n3. a", '<h3>Plan</h3><ol start="3"><li>a</li></ol>'),
        ("```py\n# <i>", '<pre tabindex="0"><code># &lt;i&gt;</code></pre>'),
        ("From $5 to $10, see main.py", "<p>From $5 to $10, see main.py</p>"),
        (r"$\frac{$", r"<p><code>\frac{</code></p>"),
    ],
)
def test_what_models_write(text, html):
    assert as_html(text).replace("\n", "") == html


@pytest.mark.parametrize("text", ["So $x^2$.", r"即\(x^2\)。", "$$x^2$$", "\\[\nx^2\n\\]", "So:\n\\[\nx^2\n\\]\nDone"])
def test_maths(text):
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in as_html(text) and not re.search(r"[$\\]", as_html(text))


@pytest.mark.parametrize("text", ["见{}，再说", "See {}.", "({})", "**{}**", "[北京]({})", "![北京]({})"])
def test_a_link_keeps_its_chinese_and_ends_where_the_sentence_goes_on(text):
    links = [one["href"] for tag, one in tags(as_html(text.format("https://example.org/北京_(市)"))) if tag == "a"]
    assert links == ["https://example.org/%E5%8C%97%E4%BA%AC_(%E5%B8%82)"]


def test_a_formula_brings_in_no_markup():
    found = tags(as_html(r"$\text{<a href='/x'>a</a><img src=x>}$ $\href{javascript:1}{b}$ $\style{color:red}{c}$"))
    assert not {tag for tag, _ in found} & {"a", "img"}
    assert {name for _, attributes in found for name in attributes} == {"display"}


def test_a_very_long_text_stays_plain():
    assert {tag for tag, _ in tags(as_html("<b>*a*\n" * 10_000))} == {"p", "br"}
