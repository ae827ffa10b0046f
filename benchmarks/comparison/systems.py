"""Zhiji and each peer behind the same three calls. Each imports its library late, since no environment has them all."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import msgspec

from benchmarks.comparison.encoders import DIMENSIONS, Embed
from benchmarks.recall_quality import LIMIT, Question, Turn

PERSON = "person"


def text_of(turn: Turn) -> str:
    """Zhiji is told who spoke, so the peers are too."""
    return f"{turn.name}: {turn.text}" if turn.name else turn.text


class System:
    """One person's memory, new and empty, in `folder`."""

    def __init__(self, folder: Path, embed: Embed) -> None:
        self.folder, self.embed = folder, embed

    def load(self, turns: Sequence[Turn]) -> None:
        raise NotImplementedError

    def search(self, question: Question) -> list[str]:
        raise NotImplementedError

    def turn(self, turn: Turn) -> None:
        self.search(Question(turn.text, "", frozenset()))
        self.load([turn])

    def close(self) -> None:
        pass


class ZhijiSystem(System):
    def __init__(self, folder: Path, embed: Embed) -> None:
        from zhiji import Zhiji

        self._zhiji = Zhiji(folder)
        self._user = self._zhiji.user(PERSON)
        self._turn_ids: dict[str | None, str] = {}

    def load(self, turns: Sequence[Turn]) -> None:
        from zhiji import Message

        self._user.observe(Message(**msgspec.structs.asdict(turn)) for turn in turns)

    def search(self, question: Question) -> list[str]:
        found = self._user.recall(question.text, limit=LIMIT, at=question.at)
        return [self._turn_ids.get(memory.message_id, memory.message_id) for memory in found]

    def turn(self, turn: Turn) -> None:
        self._turn_ids[self._user.turn(turn.text, at=turn.at).message_id] = turn.id

    def close(self) -> None:
        self._zhiji.close()


class BareEncoder(System):
    """The floor under every peer: it encodes what they would, and stores nothing."""

    def load(self, turns: Sequence[Turn]) -> None:
        self.embed([text_of(turn) for turn in turns])

    def search(self, question: Question) -> list[str]:
        self.embed([question.text])
        return []


class LangGraphInMemory(System):
    def __init__(self, folder: Path, embed: Embed) -> None:
        self._store = self._open(folder, {"dims": DIMENSIONS, "embed": embed, "fields": ["text"]})

    def _open(self, folder: Path, index: dict):
        from langgraph.store.memory import InMemoryStore

        return InMemoryStore(index=index)

    def load(self, turns: Sequence[Turn]) -> None:
        from langgraph.store.base import PutOp

        # InMemoryStore refuses a batch that holds the same text twice, so repeats go in later batches.
        batches, seen = defaultdict(list), Counter()
        for turn in turns:
            seen[text := text_of(turn)] += 1
            batches[seen[text]].append(PutOp((PERSON,), turn.id, {"text": text}))
        for batch in batches.values():
            self._store.batch(batch)

    def search(self, question: Question) -> list[str]:
        return [item.key for item in self._store.search((PERSON,), query=question.text, limit=LIMIT)]


def _sqlite() -> ModuleType:
    """sqlite-vec is an extension, which many builds of Python's own module cannot load."""
    return import_module("pysqlite3" if find_spec("pysqlite3") else "sqlite3")


class LangGraphSqlite(LangGraphInMemory):
    def _open(self, folder: Path, index: dict):
        from langgraph.store.sqlite import SqliteStore

        connection = _sqlite().connect(folder / "store.db", check_same_thread=False, isolation_level=None)
        # This store reads `text_fields`, though its docs say `fields`, and would otherwise embed the whole JSON.
        store = SqliteStore(connection, index=index | {"text_fields": index["fields"]})
        store.setup()
        return store

    def close(self) -> None:
        self._store.conn.close()


class _Mem0Embedder:
    def __init__(self, embed: Embed) -> None:
        self.embed = lambda text, memory_action=None: embed([text])[0]
        self.embed_batch = lambda texts, memory_action=None: embed(texts)


class Mem0(System):
    def __init__(self, folder: Path, embed: Embed) -> None:
        from mem0 import Memory

        # It builds both clients at the start, but with `infer=False` and this embedder calls neither.
        unused = {"provider": "openai", "config": {"api_key": "unused", "openai_base_url": "http://unused.invalid"}}
        vectors = {"path": str(folder / "qdrant"), "embedding_model_dims": DIMENSIONS, "on_disk": True}
        config = {"vector_store": {"provider": "qdrant", "config": vectors}, "llm": unused, "embedder": unused}
        self._memory = Memory.from_config(config | {"history_db_path": str(folder / "history.db")})
        self._memory.embedding_model = _Mem0Embedder(embed)
        self._turn_ids: dict[str, str] = {}

    def load(self, turns: Sequence[Turn]) -> None:
        messages = [{"role": turn.role, "content": text_of(turn)} for turn in turns]
        added = self._memory.add(messages, user_id=PERSON, infer=False)["results"]
        self._turn_ids.update((memory["id"], turn.id) for memory, turn in zip(added, turns, strict=True))

    def search(self, question: Question) -> list[str]:
        found = self._memory.search(question.text, filters={"user_id": PERSON}, top_k=LIMIT, threshold=0.0)
        return [self._turn_ids[memory["id"]] for memory in found["results"]]

    def close(self) -> None:
        self._memory.close()
        self._memory.vector_store.client.close()


class _ChromaEmbedder:
    def __init__(self, embed: Embed) -> None:
        self._embed = embed

    @staticmethod
    def name() -> str:
        return "default"

    def __call__(self, input: list[str]) -> list[list[float]]:
        return self._embed(list(input))

    embed_query = __call__


class MemPalace(System):
    CANDIDATES = "vector"

    def __init__(self, folder: Path, embed: Embed) -> None:
        from mempalace import embedding, palace

        # It has no setting for a local model other than its own, so its one factory is replaced.
        embedder = _ChromaEmbedder(embed)
        embedding.get_embedding_function = lambda device=None, model=None: embedder
        self._path = str(folder)
        self._drawers = palace.get_collection(self._path)

    def load(self, turns: Sequence[Turn]) -> None:
        self._drawers.upsert(
            ids=[turn.id for turn in turns],
            documents=[text_of(turn) for turn in turns],
            metadatas=[
                {"wing": PERSON, "room": "chat", "source_file": turn.id, "filed_at": turn.at.isoformat()}
                for turn in turns
            ],
        )

    def search(self, question: Question) -> list[str]:
        from mempalace.searcher import search_memories

        found = search_memories(question.text, self._path, n_results=LIMIT, candidate_strategy=self.CANDIDATES)
        if "error" in found:
            raise RuntimeError(found["error"])
        return [hit["source_path"] for hit in found["results"]]


class MemPalaceUnion(MemPalace):
    """With its opt-in keyword candidates."""

    CANDIDATES = "union"


ZHIJI, ENCODER = "Zhiji", "Bare encoder"
IN_MEMORY, SQLITE = "LangGraph InMemoryStore", "LangGraph SqliteStore"
PEERS = {
    IN_MEMORY: LangGraphInMemory,
    SQLITE: LangGraphSqlite,
    "mem0": Mem0,
    "MemPalace": MemPalace,
    "MemPalace, union": MemPalaceUnion,
}
SYSTEMS = {ZHIJI: ZhijiSystem, ENCODER: BareEncoder, **PEERS}


def runnable_peers() -> list[str]:
    return [name for name in PEERS if name != SQLITE or hasattr(_sqlite().Connection, "enable_load_extension")]
