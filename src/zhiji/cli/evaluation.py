"""`zhiji eval` and `zhiji ratings`."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zhiji.cli.options import OWNER, Json, Model, Store, Upstream, UserId, open_store, open_user, stands_alone
from zhiji.cli.output import as_json_text, note, progress_bar, report, say, table
from zhiji.errors import InvalidInputError

if TYPE_CHECKING:
    from zhiji.evaluation.results import Figure
    from zhiji.messages.ratings import Rating

app = typer.Typer()
ratings = typer.Typer(name="ratings")
app.add_typer(ratings)

Score = Annotated[int | None, typer.Option(help="1 to 5.")]

_REPLY_CHARACTERS = 60
_HOW_MEASURED = """\
Each cell is a mean (and its count). The variant "none" is the model without Zhiji.
mood fit, fact use, relevance: 1 to 5, as the judge model scored each reply without knowing its variant.
names a fact: the share of replies that hold, word for word, a known fact not mentioned in their conversation."""


@app.command("eval")
def evaluate(
    files: Annotated[list[Path] | None, typer.Argument(help="One person's chats each, as `import` reads them.")] = None,
    user: Annotated[str | None, typer.Option("--user", "-u", help="Replay this person's own history.")] = None,
    variants: Annotated[str, typer.Option(help="Template versions, or none for no Zhiji, as in none,v1.")] = "",
    last: Annotated[int, typer.Option(help="How many of each person's latest messages to answer.")] = 20,
    judge: Annotated[str | None, typer.Option(help="Another model on the same endpoint, to score replies.")] = None,
    system: Annotated[str | None, typer.Option(help="A system prompt for every variant.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A new folder for the sheet and key.")] = None,
    seed: Annotated[int, typer.Option(help="Decides the order of the sheet.")] = 0,
    upstream: Upstream = None,
    model: Model = None,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Replay conversations with and without Zhiji, or with two template versions.

    With no file, it replays the person's own history. Their store is not changed.
    """
    from zhiji.evaluation import conversations_in, replay, sheets, summarise

    folder = output or Path(time.strftime("zhiji-eval-%Y%m%d-%H%M%S"))
    if folder.exists() and any(folder.iterdir()):
        raise InvalidInputError(f"{folder} is not empty, and may hold ratings. Name a new folder with --output.")
    with open_store(store, upstream=upstream, model=model) as z, progress_bar("Replaying") as progress:
        histories = [conversations_in(z, path) for path in files or ()]
        if user is not None or not files:
            histories.append(z.user(OWNER if user is None else user).ratings.transcript())
        names = variants.replace(",", " ").split()
        result = replay(z, histories, variants=names, last=last, judge=judge, system=system, progress=progress)
    sheets.write_sheet(result, folder, seed)
    summary = summarise(result)
    data = {"variants": summary, "model": result.model, "judge": result.judge, "stopped": result.stopped}
    report(data | {"folder": str(folder)}, f"{_figures(summary)}\n\n{_HOW_MEASURED}", as_json)
    note(f"Give raters {folder / sheets.SHEET}, and keep {folder / sheets.KEY} from them. Neither is encrypted.")
    if result.stopped:
        note(f"Error: {result.stopped}")
        raise typer.Exit(1)


@ratings.callback(invoke_without_command=True)
def list_ratings(context: typer.Context, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Show a person's ratings of replies, add one, or compare variants."""
    if stands_alone(context):
        with open_user(store, user) as person:
            found = person.ratings.list()
        report(found, _ratings(found), as_json)


@ratings.command()
def add(
    reply_id: Annotated[str, typer.Argument(help="The reply's message id.")],
    overall: Annotated[int | None, typer.Argument(help="1 to 5.")] = None,
    empathy: Score = None,
    comfort: Score = None,
    personalisation: Score = None,
    naturalness: Score = None,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Rate a reply."""
    with open_user(store, user) as person:
        rating = person.ratings.rate(
            reply_id,
            overall,
            empathy=empathy,
            comfort=comfort,
            personalisation=personalisation,
            naturalness=naturalness,
        )
    report(rating, _ratings([rating]), as_json)


@ratings.command()
def remove(reply_id: str, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Take a rating back."""
    with open_user(store, user) as person:
        person.ratings.remove(reply_id)
    report({"removed": reply_id}, "The rating is removed.", as_json)


@ratings.command()
def sheet(
    filled: Annotated[list[Path], typer.Argument(help="Each rater's copy of the sheet, saved as CSV.")],
    key: Annotated[Path | None, typer.Option(help="By default, key.json beside the first sheet.")] = None,
    as_json: Json = False,
) -> None:
    """Read back the blind sheet that `zhiji eval` wrote."""
    from zhiji.evaluation.sheets import KEY, read_sheets

    summary = read_sheets(filled, key or filled[0].parent / KEY)
    report(summary, f"{_figures(summary)}\n\nEach cell is a mean from 1 to 5 (and its count of scores).", as_json)


@ratings.command("report")
def compare(store: Store = None, as_json: Json = False) -> None:
    """Compare template versions by rating, turns and next-day return, over everyone."""
    from zhiji.evaluation import compare_variants

    with open_store(store) as z:
        found = compare_variants(map(z.user, z.users()))
    counts = [(name, it.people, it.conversations, it.turns, it.ratings) for name, it in found.items()]
    text = table(["VARIANT", "PEOPLE", "CONVERSATIONS", "TURNS", "RATINGS"], counts, "Nobody has taken a turn yet.")
    if found:
        figures = _figures({name: it.figures for name, it in found.items()})
        text += f"\n\n{figures}\n\nEach cell is a mean over people (and their count)."
    report(found, text, as_json)


@ratings.command()
def examples(
    count: Annotated[int, typer.Option(help="How many of each.")] = 10,
    everyone: Annotated[bool, typer.Option("--everyone", help="Everyone's, not one person's.")] = False,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Annotated[bool, typer.Option("--json", help="Changes nothing: examples are always JSON.")] = False,
) -> None:
    """Print the best and worst replies as JSON, with private stretches withheld."""
    from zhiji.evaluation import best_and_worst

    with open_store(store) as z:
        say(as_json_text(best_and_worst(map(z.user, z.users() if everyone else [user]), count)))


def _ratings(found: "list[Rating]") -> str:
    from zhiji.storage.records import ASPECTS
    from zhiji.text.spelling import excerpt

    rows = [
        (it.reply_id, it.template, *map(it.scores.get, ASPECTS), excerpt(it.reply, _REPLY_CHARACTERS)) for it in found
    ]
    return table(["ID", "TEMPLATE", *map(str.upper, ASPECTS), "REPLY"], rows, "No ratings.")


def _figures(by_variant: "Mapping[str, Mapping[str, Figure]]") -> str:
    columns = list(by_variant.values())
    rows = [(name.replace("_", " "), *(_cell(column[name]) for column in columns)) for name in columns[0]]
    return table(["MEASURE", *by_variant], rows, "")


def _cell(figure: "Figure") -> str:
    return "- (0)" if figure.mean is None else f"{figure.mean:.2f} ({figure.count})"
