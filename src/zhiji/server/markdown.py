"""A model's Markdown as HTML that can fetch nothing and run nothing."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import Any
from xml.etree.ElementTree import tostring

import nh3
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.texmath import texmath_plugin

from zhiji.text.spelling import HAN

_LONGEST = 50_000  # Past this, a text full of unclosed marks could take seconds.
_SCHEMES = {"http", "https", "mailto"}
_BREAK = re.compile(r"&lt;br ?/?&gt;", re.IGNORECASE)
# Linkifiers end an address at a space, which Chinese has none of.
_ADDRESS = re.compile(r"://(?:[^\s<>()，。、；：！？（）「」【】《》“”]|\([^\s()]*\))*(?<![.,;:!?*_~'\"])")
_SCHEME = re.compile(r"https?$")
_CHINESE = re.compile(f"[{HAN}\u3000-\u303f\uff00-\uffef]")
_DISPLAYED = re.compile(r"\\\[\s(.{1,2000}?)\\\]", re.DOTALL)
_PROSE = "a blockquote br code em h3 h4 hr li ol p pre s strong table tbody td th thead tr ul"
_MATHS = (
    "math mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr "
    "munder munderover"
)
_CLEANER = nh3.Cleaner(
    tags={*_PROSE.split(), *_MATHS.split()},
    attributes={
        "a": {"href"},
        "ol": {"start"},
        "*": {"accent", "display", "displaystyle", "linethickness", "mathvariant", "stretchy"},
    },
    set_tag_attribute_values={"a": {"target": "_blank"}, "pre": {"tabindex": "0"}, "table": {"tabindex": "0"}},
    url_schemes=_SCHEMES,
)


def as_html(text: str) -> str:
    """HTML in the text stays text, but for line breaks, and an image becomes a link to it."""
    if len(text) > _LONGEST:
        return f"<p>{escape(text)}</p>".replace("\n", "<br>")
    return _CLEANER.clean(_parser().render(text))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default")
    # "From $5 to $10" is no formula.
    parser.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True)
    parser.use(texmath_plugin, delimiters="brackets")
    parser.inline.ruler.before("escape", "displayed", _read_displayed)
    parser.inline.ruler.after("text", "address", _read_address)
    parser.inline.ruler.at("emphasis", _read_emphasis)
    parser.validateLink = lambda url: url.partition(":")[0].lower() in _SCHEMES  # type: ignore[method-assign]
    rules = dict.fromkeys(("math_inline", "math_inline_double", "math_block", "math_block_eqno"), _formula)
    for name, rule in (
        rules
        | {"text": _text, "softbreak": _break, "image": _image, "heading_open": _heading, "heading_close": _heading}
    ).items():
        parser.add_render_rule(name, rule)
    return parser


def _read_emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space after the marks in `**注意：**别放`, and takes those in 2*3*4 for emphasis."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
    for mark in state.delimiters[known:] if state.src[start] == "*" else ():
        if before.isdigit() and after.isdigit():
            mark.open = mark.close = False
        elif _CHINESE.search(before + after):
            mark.open, mark.close = not after.isspace(), not before.isspace()
    return True


def _read_displayed(state: StateInline, silent: bool) -> bool:
    """The plugin finds `\\[ … \\]` only after a blank line, which models seldom leave."""
    if found := _DISPLAYED.match(state.src, state.pos, state.posMax):
        if not silent:
            state.push("math_inline_double", "math", 0).content = found[1]
        state.pos = found.end()
    return bool(found)


def _read_address(state: StateInline, silent: bool) -> bool:
    """It is met at the colon, with the scheme already taken as text."""
    rest = not (silent or state.linkLevel) and _ADDRESS.match(state.src, state.pos, state.posMax)
    if not rest or not (scheme := _SCHEME.search(state.pending)):
        return False
    state.pending, state.pos = state.pending[: scheme.start()], rest.end()
    state.push("link_open", "a", 1).attrSet("href", state.md.normalizeLink(scheme[0] + rest[0]))
    state.push("text", "", 0).content = scheme[0] + rest[0]
    state.push("link_close", "a", -1)
    return True


def _text(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Models write `<br>` in a table's cell, where Markdown has no line break."""
    return _BREAK.sub("<br>", escape(tokens[index].content))


def _break(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """A displayed formula has a line of its own already."""
    return "" if any(token.type == "math_inline_double" for token in tokens[index - 1 : index + 2]) else "<br>"


def _image(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    address = str(tokens[index].attrs["src"])
    return f'<a href="{escape(address)}">{escape(tokens[index].content or address)}</a>'


def _heading(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """The first two levels are the page's own."""
    tag = "h3" if tokens[index].tag in ("h1", "h2") else "h4"
    return f"<{tag}>" if tokens[index].nesting > 0 else f"</{tag}>"


def _formula(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    try:
        formula = convert_to_element(token.content, display="inline" if token.type == "math_inline" else "block")
    except Exception:  # noqa: BLE001 (the converter's errors share no base, and half a formula is common mid-reply)
        return f"<code>{escape(token.content)}</code>"
    # The converter writes symbols as character references. Its own `convert` would unescape `<` along with them.
    return tostring(formula, encoding="unicode").replace("&amp;#x", "&#x")
