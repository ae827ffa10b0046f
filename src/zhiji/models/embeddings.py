"""An OpenAI-compatible embeddings endpoint in the shape of an encoder."""

from collections.abc import Sequence

import numpy as np

from zhiji.errors import EncoderError
from zhiji.models.chat import authorization, http_client
from zhiji.models.encoder import Encoding, Vector, unit

# Chinese runs near one token a character, and many hosted encoders stop at 512.
_PIECE_CHARACTERS = 480
_BATCH = 64
_PATIENCE_SECONDS = 60


class RemoteEncoder:
    """A long text goes in pieces, and each piece is one row of its encoding."""

    def __init__(self, url: str, model: str, key: str | None) -> None:
        self._url, self._model, self._key = url, model, key

    def encode(self, texts: Sequence[str], max_tokens: int | None = None) -> list[Encoding]:
        heads = [text[: max_tokens and max_tokens * 4] or " " for text in texts]
        starts = [list(range(0, len(head), _PIECE_CHARACTERS)) for head in heads]
        pieces = [head[at : at + _PIECE_CHARACTERS] for head, each in zip(heads, starts, strict=True) for at in each]
        vectors = (row for at in range(0, len(pieces), _BATCH) for row in self._embed(pieces[at : at + _BATCH]))
        encodings = []
        for text, head, each in zip(texts, heads, starts, strict=True):
            rows = np.array([next(vectors) for _ in each])
            encodings.append(
                Encoding(unit(rows.sum(axis=0)), rows, each, [*each[1:], len(head)], len(head) >= len(text))
            )
        return encodings

    def _embed(self, pieces: list[str]) -> list[Vector]:
        import httpx

        try:
            response = http_client().post(
                f"{self._url}/embeddings",
                json={"model": self._model, "input": pieces},
                headers=authorization(self._key),
                timeout=_PATIENCE_SECONDS,
            )
            by_index = {item["index"]: item["embedding"] for item in response.raise_for_status().json()["data"]}
            return [unit(np.array(by_index[index], np.float32)) for index in range(len(pieces))]
        except httpx.HTTPError as error:
            raise EncoderError(f"The embeddings endpoint {self._url} failed: {error}") from error
        except (ValueError, KeyError, TypeError) as error:
            raise EncoderError(f"The answer of {self._url}/embeddings is not in the OpenAI format.") from error
