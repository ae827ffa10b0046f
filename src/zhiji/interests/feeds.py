"""Fresh things to talk about: from the operator's feeds, and from the host."""

import calendar
import logging
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from io import BytesIO
from typing import Any

from zhiji.messages.scene import Scene
from zhiji.models.hosts import http_client
from zhiji.reader.moments import says
from zhiji.storage.records import Supplied
from zhiji.storage.shard import Shard
from zhiji.text.spelling import excerpt, fold, language_of
from zhiji.types import FreshItem

log = logging.getLogger("zhiji")

MOST_ITEMS = 50
_FRESH = timedelta(days=7)
_REFRESH_SECONDS = 3600
_PATIENCE_SECONDS = 5
_MOST_BYTES = 5 * 2**20
_TITLE_CHARACTERS = 140
_SOURCE_CHARACTERS = 60

# Feeds are public and the same for everyone, so a process keeps one copy of each, with the time that it was fetched.
_feeds: dict[str, tuple[float, list[FreshItem]]] = {}


def supply(shard: Shard, items: list[FreshItem], at: datetime) -> None:
    for item in items:
        shard.put(Supplied(id=shard.fingerprint(item.title), item=item, at=item.published or at))
    for old in sorted(shard.table(Supplied), key=lambda supplied: supplied.at)[:-MOST_ITEMS]:
        shard.delete(old)


def fresh_items(scene: Scene) -> list[FreshItem]:
    """Recent, in their language, and not grim. It never waits for the network."""
    items = [supplied.item for supplied in scene.shard.table(Supplied) if scene.at - supplied.at < _FRESH]
    for url in scene.settings.feeds:
        items += [item for item in _feeds.get(url, (0, []))[1] if scene.at - (item.published or scene.at) < _FRESH]
    return [
        item
        for item in items
        if language_of(item.title) == scene.language and not says(scene.resources, "grim", fold(item.title))
    ]


def stale_feeds(urls: Sequence[str]) -> list[str]:
    return [url for url in urls if url not in _feeds or time.monotonic() - _feeds[url][0] > _REFRESH_SECONDS]


def refresh_feeds(urls: Sequence[str]) -> None:
    """Call it outside any transaction. A feed that fails keeps its old items, and is tried again in an hour."""
    for url in stale_feeds(urls):
        old = _feeds.get(url, (0, []))[1]
        _feeds[url] = time.monotonic(), old
        _feeds[url] = time.monotonic(), _fetch(url, urls.index(url) + 1) or old


def _fetch(url: str, number: int) -> list[FreshItem]:
    import feedparser
    import httpx

    body, began = b"", time.monotonic()
    try:
        with http_client().stream("GET", url, timeout=_PATIENCE_SECONDS, follow_redirects=True) as response:
            for chunk in response.raise_for_status().iter_bytes():
                body += chunk
                if len(body) > _MOST_BYTES or time.monotonic() - began > _PATIENCE_SECONDS:
                    break
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        log.warning("Feed %d could not be fetched (%s).", number, type(error).__name__)  # Its URL may hold a token.
        return []
    # Given bytes, feedparser would try them as a file name.
    parsed = feedparser.parse(BytesIO(body), response_headers=dict(response.headers))
    source = excerpt(parsed.feed.get("title") or response.url.host, _SOURCE_CHARACTERS)
    return [_item(entry, source) for entry in parsed.entries[:MOST_ITEMS] if entry.get("title")]


def _item(entry: Any, source: str) -> FreshItem:
    from markupsafe import Markup

    title = Markup(entry.title).striptags() if "html" in entry.title_detail.type else entry.title
    when, link = entry.get("published_parsed") or entry.get("updated_parsed"), entry.get("link", "")
    return FreshItem(
        title=excerpt(title, _TITLE_CHARACTERS),
        source=source,
        url=link if link.startswith(("http://", "https://")) else None,
        published=datetime.fromtimestamp(calendar.timegm(when), UTC) if when else None,
    )
