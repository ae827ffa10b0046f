"""How far a batch's scores are from its targets. Whatever a lesson does not teach is left out."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training.reader.batches import UNKNOWN, Sample
from training.reader.lessons import LABELS
from zhiji.reader.network.owners import placings
from zhiji.reader.network.weights import CHOICES

_CHOICE_WEIGHTS = {"kinds": 0.6, "emotions": 1.0, "valences": 0.7}
_FLAG_WEIGHTS = torch.tensor([2.0 if flag == "risk" else 0.8 for flag in LABELS.flags])
_EDGE_WEIGHTS = torch.tensor([0.6, 0.5, 0.12])  # inside, begins, borrowed
_IMPOSSIBLE = -1e4


def total_loss(samples: list[Sample], messages: Tensor, tokens: Tensor, placed: Tensor) -> Tensor:
    columns = LABELS.message_columns
    wanted = torch.tensor([sample.message for sample in samples])
    loss = _either(messages[:, columns["flags"]], wanted[:, len(CHOICES) :], _FLAG_WEIGHTS)
    for at, name in enumerate(CHOICES):
        loss = loss + _CHOICE_WEIGHTS[name] * _one_of(messages[:, columns[name]], wanted[:, at])
    columns = LABELS.token_columns
    wanted = torch.from_numpy(np.concatenate([sample.tokens for sample in samples]))
    loss = loss + _either(tokens[:, :3], wanted[:, :3], _EDGE_WEIGHTS)
    loss = loss + _one_of(tokens[:, columns["lead"]], wanted[:, 3]) + _one_of(tokens[:, columns["tail"]], wanted[:, 4])
    return loss + _span_loss(samples, tokens, placed)


def _either(scores: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
    weights = weights * (wanted != UNKNOWN)
    return functional.binary_cross_entropy_with_logits(scores, wanted.clamp(min=0).float(), weights, reduction="sum")


def _one_of(scores: Tensor, wanted: Tensor) -> Tensor:
    return functional.cross_entropy(scores, wanted, reduction="sum", label_smoothing=0.02)


def _span_loss(samples: list[Sample], tokens: Tensor, placed: Tensor) -> Tensor | float:
    """A span is classed by the mean of its tokens' scores."""
    counts = [len(sample.spans) for sample in samples]
    if not any(counts):
        return 0.0
    offsets = np.repeat(np.cumsum([0, *(len(sample.tokens) for sample in samples[:-1])]), counts)
    firsts, lasts, label, stance, whose, person = np.concatenate([sample.spans for sample in samples]).T
    firsts, lasts, steps = firsts + offsets, lasts + offsets, np.arange(len(tokens))
    covered = torch.from_numpy((steps >= firsts[:, None]) & (steps <= lasts[:, None])).float()
    means, columns = (covered / covered.sum(1, keepdim=True)) @ tokens, LABELS.token_columns
    classes = {"label": label, "stance": stance, "whose": whose}
    loss = sum(_one_of(means[:, columns[name]], torch.from_numpy(wanted)) for name, wanted in classes.items())

    # A value points at any mention of its owner. A mention points at an earlier one, or else scores 0 as someone new.
    is_mention = label < len(LABELS.mentions)
    allowed = (offsets == offsets[:, None]) & is_mention & (~is_mention[:, None] | (firsts < firsts[:, None]))
    right = allowed & (person == person[:, None])
    links = means[:, columns["query"]] @ means[:, columns["key"]].T + placed[placings(firsts, lasts, is_mention)]
    links = functional.pad(links, (0, 1))
    allowed, right = np.column_stack([allowed, is_mention]), np.column_stack([right, is_mention & ~right.any(1)])
    every, good = (links.masked_fill(torch.from_numpy(~one), _IMPOSSIBLE).logsumexp(1) for one in (allowed, right))
    return loss + (every - good)[torch.from_numpy(right.any(1))].sum()
