"""`stsnn fit`."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

import stsnn
from stsnn.cli import options
from stsnn.cli.fit_groups import fit_on_groups, refuse_pair_options
from stsnn.cli.model_options import OnDevice
from stsnn.cli.reading_options import LabelledFile


@options.with_groups
def fit(
    files: options.LabelledFiles,
    output: options.ModelFolder,
    group: Annotated[
        str | None,
        typer.Option(metavar="C", help="Fit on texts in groups, which this column names."),
    ] = None,
    column: Annotated[
        str | None,
        typer.Option(metavar="C", help="With --group, the text column: a name, or a position."),
    ] = None,
    method: Annotated[str | None, typer.Option(help="ridge, the default, or gradient.")] = None,
    alpha: Annotated[
        float | None, typer.Option(help="The L2 penalty on changes to the head's weights.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The random seed.")] = 0,
    train: Annotated[
        str | None,
        typer.Option(
            help="For gradient: what to train. List any of head, networks, word_weights, "
            "word_vectors, word_network, affect and length_gate, with commas between them."
        ),
    ] = None,
    loss: Annotated[str | None, typer.Option(help="For gradient: mse or pearson.")] = None,
    epochs: Annotated[
        int | None, typer.Option(help="For gradient: the maximum number of epochs.")
    ] = None,
    learning_rate: Annotated[
        float | None, typer.Option(help="For gradient: Adam's learning rate.")
    ] = None,
    resume: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For gradient: save each epoch here, and resume from it."),
    ] = None,
    *,
    model: OnDevice,
    form: LabelledFile,
    skip_errors: options.SkipErrors = False,
) -> None:
    """Fine-tune the model on labelled pairs, or on groups.

    The gain is measured on held-out rows. The saved model is then trained on all the rows.
    """
    from stsnn.cli import report
    from stsnn.jobs.fit import fit_files
    from stsnn.storage.checkpoint import save_checkpoint

    if output.exists() and not output.is_dir():
        raise stsnn.InputError(f"{output} is a file; the output must be a folder")
    given = {"train": train and train.split(","), "loss": loss, "epochs": epochs}
    given |= {"learning_rate": learning_rate, "resume": resume}  # type: ignore[dict-item]
    settings = {name: value for name, value in given.items() if value is not None}
    if group is not None:
        refuse_pair_options(method=method, alpha=alpha, domain=model.domain, **given)
        for name in ("columns", "label", "gold", "label_range", "decimal_comma"):
            refuse_pair_options(**{name: getattr(form, name)})
        chosen = None if column is None else (column,)
        reading = dataclasses.replace(form.reading(), columns=chosen, label=group, texts_in_a_row=1)
        fit_on_groups(files, output, reading, skip_errors, model, seed)
        return
    if column is not None:
        raise stsnn.InputError("--column is for --group; name a pair's columns with --columns A B")
    method = "ridge" if method is None else method
    inputs = form.inputs(files)
    checkpoint = model.checkpoint()

    result = fit_files(checkpoint, inputs, skip_errors, model.domain, method, alpha, seed, settings)
    save_checkpoint(result.tuned, output)
    typer.echo(report.fit_tables(result.report))
    if not result.report.is_better:
        typer.echo(f"stsnn: warning: {result.report.warning()}", err=True)
    for (file, _), used in zip(inputs, result.columns, strict=True):
        typer.echo(f"stsnn: {file}: {used}", err=True)
    if result.left_out:
        typer.echo(f"stsnn: rows left out: {result.left_out:,}", err=True)
    typer.echo(f"stsnn: saved {output}, fitted on all {result.pairs:,} labelled pairs", err=True)
