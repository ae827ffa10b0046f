"""Small exports in each format, and a way to save them."""

import io
import json
import zipfile
from datetime import UTC, datetime

MARCH = datetime(2024, 3, 1, 9, tzinfo=UTC)


def chatgpt(name, *lines, at=MARCH, **fields):
    """A line is a text, by the user and the assistant in turn, or a (role, text, extra fields) triple."""
    mapping, parent = {"root": {"id": "root", "message": None, "parent": None, "children": []}}, "root"
    for number, line in enumerate(lines):
        role, text, extra = line if isinstance(line, tuple) else (("user", "assistant")[number % 2], line, {})
        key = f"{name}-{number}"
        message = {
            "id": key,
            "author": {"role": role},
            "create_time": at.timestamp() + number,
            "content": {"content_type": "text", "parts": [text]},
            "recipient": "all",
        }
        mapping[key] = {"id": key, "message": message | extra, "parent": parent, "children": []}
        mapping[parent]["children"].append(key)
        parent = key
    return {"id": name, "create_time": at.timestamp(), "mapping": mapping, "current_node": parent} | fields


def claude(name, *texts, at="2024-03-01T09:00:00Z"):
    messages = [
        {
            "uuid": f"{name}-{number}",
            "sender": ("human", "assistant")[number % 2],
            "created_at": at,
            "text": text,
            "content": [{"type": "thinking", "thinking": "hmm"}, {"type": "text", "text": text}],
        }
        for number, text in enumerate(texts)
    ]
    return {"uuid": name, "created_at": at, "chat_messages": messages}


def as_bytes(data):
    return data if isinstance(data, bytes) else json.dumps(data, ensure_ascii=False, indent=1).encode()


def as_lines(rows):
    return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows).encode()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, as_bytes(data))
    return buffer.getvalue()


def upload(data):
    return io.BytesIO(as_bytes(data))


def texts(user):
    return [message.text for message in user.history.messages()]


def values(user, attribute):
    return [fact.value for fact in user.facts() if fact.attribute == attribute]


def deepseek(name, *texts):
    """As in real exports, a reply is dated a moment before its question."""
    mapping = {"root": {"id": "root", "parent": None, "children": ["1"], "message": None}}
    for number, text in enumerate(texts, 1):
        said = [{"type": "REQUEST", "content": text}]
        answered = [{"type": "THINK", "content": "hmm"}, {"type": "RESPONSE", "content": f"{text}[citation:2]"}]
        at = f"2025-03-01T09:0{(number - 1) // 2}:00.50{number % 2}000+08:00"
        message = {"files": [], "inserted_at": at, "fragments": said if number % 2 else answered}
        mapping[str(number)] = {"id": str(number), "parent": str(number - 1 or "root"), "message": message}
    return {"id": name, "inserted_at": "2025-03-01T09:00:00+08:00", "mapping": mapping}


def gemini(*texts, label="Prompted ", header="Gemini Apps"):
    """Newest first."""
    return [
        {
            "header": header,
            "title": label + texts[number],
            "time": f"2025-03-01T09:0{number}:00.123Z",
            "products": [header],
            "safeHtmlItem": [{"html": f"<p>{texts[number + 1]}</p>\n"}],
        }
        for number in reversed(range(0, len(texts), 2))
    ]


def open_webui(name, *texts, user="u1"):
    thinking = '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> hmm\n</details>\n'
    messages = {
        f"m{number}": {
            "id": f"m{number}",
            "parentId": f"m{number - 1}" if number else None,
            "role": ("user", "assistant")[number % 2],
            "content": thinking * (number % 2) + text,
            "timestamp": int(MARCH.timestamp()) + number // 2,
        }
        for number, text in enumerate(texts)
    }
    history = {"messages": messages, "currentId": f"m{len(texts) - 1}"}
    return {"id": name, "user_id": user, "chat": {"history": history, "messages": list(messages.values())[:1]}}
