"""Trains, calibrates and measures the reader: `python -m training.reader DATA_FOLDER`."""

import argparse
import random
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from safetensors.torch import load_file

from training.fitting import SEED
from training.reader.augmentation import Augmenter
from training.reader.batches import Sampler
from training.reader.calibration import calibrate
from training.reader.epochs import plan_epoch, train
from training.reader.model import Model
from training.reader.scoring import messages_of, report, report_reliability
from training.reader.shipping import save, uncalibrated
from training.reader.sources import read_messages, read_pools, read_requests
from zhiji.models.cache import original_folder
from zhiji.models.encoder import load_encoder
from zhiji.reader.network import load_network
from zhiji.reader.network.weights import TENSORS
from zhiji.resources import Resources
from zhiji.settings import load_settings

EPOCHS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mood/ and requests/")
    parser.add_argument(
        "--out", type=Path, default=Resources().path("reader/labels.json").parent, help="where to write the weights"
    )
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--share", type=float, default=1, help="of the messages, for a learning curve")
    parser.add_argument("--messages-only", action="store_true", help="leave out the other sources, for a quick trial")
    parser.add_argument("--resume", type=Path, help="go on from the weights in this folder")
    parser.add_argument("--pace", type=float, default=0.3, help="with --resume: the share of the full learning rate")
    parser.add_argument("--stress", metavar="FILES", help="a pattern for files of messages to repeat, such as new ones")
    parser.add_argument("--halfway", action="store_true", help="with --resume: end between the old weights and the new")
    options = parser.parse_args()

    seed = SEED + bool(options.resume)  # so that it does not see the same lessons again
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # More would change the order of sums, and so the weights.
    chance, settings = random.Random(seed), load_settings(threads=1)
    encoder, model = load_encoder(settings), Model(original_folder(settings.encoder))
    if options.resume:
        model.load_state_dict(load_file(options.resume / TENSORS), strict=False)
    messages, held_out = read_messages(options.share, options.stress)
    pools = [] if options.messages_only else [read_requests(options.data), *read_pools(options.data)]
    augmenter = Augmenter(messages, chance)
    lessons = [one for _ in range(options.epochs) for one in plan_epoch(messages, pools, augmenter, chance)]
    print(f"{len(messages)} messages, {len(held_out)} held out, {len(lessons)} lessons", flush=True)
    train(model, Sampler(encoder), lessons, chance, options.pace if options.resume else 1)
    if options.resume and options.halfway:  # The mean of two readers is steadier than either.
        old = load_file(options.resume / TENSORS)
        model.load_state_dict({name: (new + old[name]) / 2 for name, new in model.state_dict().items()})

    # Calibration and the report go through the int8 graph, which is what ships.
    unseen = messages_of(encoder, held_out)
    with TemporaryDirectory() as draft:
        save(model, uncalibrated(), Path(draft))
        save(model, calibrate(load_network(settings, Path(draft)), held_out, unseen), options.out)
    predictions = load_network(settings, options.out).read_all(unseen)
    report(held_out, predictions)
    report_reliability(held_out, predictions)


if __name__ == "__main__":
    main()
