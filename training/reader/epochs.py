"""The training loop."""

import random
import time

import torch

from training.reader.augmentation import Augmenter
from training.reader.batches import Batch, Sampler
from training.reader.lessons import Lesson
from training.reader.losses import total_loss
from training.reader.model import Model
from training.reader.people import introduces
from training.reader.sources import Pool

RATE = 2e-3
MUON_RATE = 3e-3
_WARM_UP = 0.04
_FRAMED, _TOPICAL, _OUTPOURINGS = 0.04, 0.08, 0.02  # for each message


def plan_epoch(messages: list[Lesson], pools: list[Pool], augmenter: Augmenter, chance: random.Random) -> list[Lesson]:
    # Spans take far longer to learn than anything else, so the messages that hold several come round twice.
    lessons = [one for one in messages if one.marks] + [one for one in messages if one.marks[1:]]
    lessons += [one for one in messages if introduces(one)] * 3  # Most others are in pastes.
    lessons += [one for one in messages if not one.marks]
    lessons += [augmenter.topical() for _ in range(round(len(messages) * _TOPICAL))]
    lessons = [*map(augmenter.vary, lessons + [lesson for pool in pools for lesson in pool.draw(chance)])]
    lessons += [augmenter.framed() for _ in range(round(len(messages) * _FRAMED))]
    lessons += [augmenter.outpouring() for _ in range(round(len(messages) * _OUTPOURINGS))]
    return chance.sample(lessons, len(lessons))


def train(model: Model, sampler: Sampler, lessons: list[Lesson], chance: random.Random, pace: float = 1) -> None:
    adapters = list(model.layers.parameters())
    heads = [one for name, one in model.named_parameters() if not name.startswith(("layers.", "hints", "placings"))]
    groups = [{"params": heads}, {"params": [model.hints, model.placings], "lr": 5 * RATE}]
    optimizers = [
        torch.optim.AdamW(groups, RATE, betas=(0.9, 0.98), weight_decay=0.02, fused=True),
        torch.optim.Muon(adapters, MUON_RATE, weight_decay=0.05, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    ]
    rates = [(group, group["lr"] * pace) for optimizer in optimizers for group in optimizer.param_groups]
    model.train()
    done, began, losses = 0, time.monotonic(), []
    for step, samples in enumerate(sampler.batches(lessons, chance), 1):
        done += len(samples)
        progress = done / len(lessons)
        for group, rate in rates:
            group["lr"] = rate * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
        loss = total_loss(samples, *model(Batch(samples)), model.placings)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 100, foreach=True)
        for optimizer in optimizers:
            optimizer.step()
        model.zero_grad()
        losses.append(loss.item())
        if step % 200 == 0:
            print(f"{progress:4.0%} {time.monotonic() - began:5.0f} s, loss {sum(losses[-200:]) / 200:.1f}", flush=True)
    model.eval()
