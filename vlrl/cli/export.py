from pathlib import Path
from typing import Annotated

import typer


def export(
    run: Annotated[Path, typer.Argument(help="A run's folder, or one of its checkpoints.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A new or empty folder.")],
    adapter_only: Annotated[
        bool, typer.Option("--adapter-only", help="Write the LoRA adapter without merging it.")
    ] = False,
    best: Annotated[
        bool, typer.Option("--best", help="Take the best checkpoint, not the last.")
    ] = False,
) -> None:
    """Write a trained model that plain transformers loads."""
    from vlrl.policy.saving import export_run

    export_run(run, output, adapter_only=adapter_only, best=best)
    print(output)
