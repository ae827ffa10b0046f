"""An OpenAI-compatible embeddings endpoint in the shape of an encoder."""

from collections.abc import Sequence

import numpy as np

from zhiji.errors import EncoderError
from zhiji.models.encoder import Encoding, Vector, unit
from zhiji.models.hosts import authorization, endpoint, fault_of, http_client

# Chinese runs near one token a character, and many hosted encoders stop at 512.
_PIECE_CHARACTERS = 480
_BATCH = 64
_SMALL_BATCH = 10  # DashScope takes no more
_MAY_BE_TOO_MANY = (400, 413, 422)
_PATIENCE_SECONDS = 60


class RemoteEncoder:
    """A long text goes in pieces, and each piece is one row of its encoding."""

    def __init__(self, url: str, model: str, key: str | None) -> None:
        self._url, self._model, self._key = url, model, key
        self._batch = _BATCH

    def encode(self, texts: Sequence[str], max_tokens: int | None = None) -> list[Encoding]:
        heads = [text[: max_tokens and max_tokens * 4] or " " for text in texts]
        starts = [list(range(0, len(head), _PIECE_CHARACTERS)) for head in heads]
        pieces = [head[at : at + _PIECE_CHARACTERS] for head, each in zip(heads, starts, strict=True) for at in each]
        vectors = iter(self._embed_all(pieces))
        encodings = []
        for text, head, each in zip(texts, heads, starts, strict=True):
            rows = np.array([next(vectors) for _ in each])
            encodings.append(
                Encoding(unit(rows.sum(axis=0)), rows, each, [*each[1:], len(head)], len(head) >= len(text))
            )
        return encodings

    def _embed_all(self, pieces: list[str]) -> list[Vector]:
        vectors: list[Vector] = []
        while batch := pieces[len(vectors) : len(vectors) + self._batch]:
            vectors += self._embed(batch)
        return vectors

    def _embed(self, pieces: list[str]) -> list[Vector]:
        import httpx

        try:
            response = http_client().post(
                endpoint(self._url, "embeddings"),
                json={"model": self._model, "input": pieces},
                headers=authorization(self._key, self._url),
                timeout=_PATIENCE_SECONDS,
            )
            if response.status_code in _MAY_BE_TOO_MANY and len(pieces) > _SMALL_BATCH:
                self._batch = _SMALL_BATCH
                return self._embed_all(pieces)
            if not response.is_success:
                raise EncoderError(f"The embeddings endpoint {self._url} answered {response.status_code}.")
            # Gemini leaves out an index of 0.
            items = sorted(response.json()["data"], key=lambda item: item.get("index") or 0)
            return [unit(np.array(item["embedding"], np.float32)) for item, _ in zip(items, pieces, strict=True)]
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise EncoderError(f"Cannot reach the embeddings endpoint {self._url} ({fault_of(error)}).") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise EncoderError(f"The embeddings from {self._url} are not in the OpenAI format.") from error
