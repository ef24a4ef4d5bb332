from pathlib import Path
from typing import Annotated

import typer

from vlrl import data
from vlrl.config import parse_override

app = typer.Typer(help="Make data files.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def generate(
    kind: Annotated[str, typer.Argument(help="See `vlrl list generators`.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    options: Annotated[list[str] | None, typer.Argument(metavar="[OPTION=VALUE]...")] = None,
    n: Annotated[int, typer.Option("-n", min=1, help="How many rows.")] = 200,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Draw examples whose targets are known."""
    print(data.generate(kind, output, n, seed, dict(map(parse_override, options or []))))


@app.command()
def convert(
    format: Annotated[str, typer.Argument(help="See `vlrl list formats`.")],
    source: Annotated[Path, typer.Argument(help="The set's folder, or one annotation file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The data file to write.")],
) -> None:
    """Turn a published data set into a data file."""
    print(f"{output}: {data.convert(format, source, output)} rows")
