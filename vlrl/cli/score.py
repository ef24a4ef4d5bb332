import json
from pathlib import Path
from typing import Annotated

import typer

from vlrl.config import parse_override
from vlrl.scoring import score_to_json


def score(
    reward: Annotated[str, typer.Argument(help="A reward's name, or mine.py:name.")],
    file: Annotated[Path, typer.Argument(help="Examples, each with a `completion`.")],
    options: Annotated[list[str] | None, typer.Argument(metavar="[OPTION=VALUE]...")] = None,
    model: Annotated[
        str | None, typer.Option(help="Read coordinates as this model writes them, not as pixels.")
    ] = None,
    max_pixels: Annotated[
        int | None, typer.Option(min=1, help="The limit under which that model saw the images.")
    ] = None,
) -> None:
    """Score written answers, and print a line of JSON for each."""
    from vlrl.evaluation.completions import score_completions

    settings = dict(map(parse_override, options or []))
    for result in score_completions(reward, settings, file, model, max_pixels):
        print(json.dumps(score_to_json(result)))
