"""`fstslu combine`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

import fstslu
from fstslu.cli.outputs import print_json_lines, say
from fstslu.errors import FstsluError

if TYPE_CHECKING:
    from fstslu.corpus import Parse


def combine(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="HYPOTHESIS...", help="One JSON Lines or CTM file a system, the best first."),
    ],
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Write the combination to a file.")
    ] = None,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="How confidences count: meth1, maxconf or avgconf.")
    ] = "meth1",
    alpha: Annotated[
        float, typer.Option(help="The part that votes play in a score; the rest is confidence.")
    ] = 1.0,
    null_confidence: Annotated[float, typer.Option(help="The confidence of a vote for nothing.")] = 0.0,
    weights: Annotated[str | None, typer.Option(metavar="W,W,...", help="One weight a system.")] = None,
    tune: Annotated[
        str | None, typer.Option(metavar="REFERENCE", help="Tune the weights on these references.")
    ] = None,
    oracle: Annotated[
        str | None,
        typer.Option(metavar="REFERENCE", help="Print the additive oracle's errors, not the combination."),
    ] = None,
    as_ctm: Annotated[bool, typer.Option("--ctm", help="The files are CTM, whatever their names.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the oracle as JSON.")] = False,
) -> None:
    """Combine several systems' hypotheses, from any tool, by ROVER."""
    from fstslu.cli.hypotheses import read_hypotheses
    from fstslu.combine.parses import tune_rover_weights
    from fstslu.combine.rover import Voting, checked_weights

    if len(paths) < 2:
        raise FstsluError("give at least two files to combine")
    if [*paths, tune, oracle].count("-") > 1:
        raise FstsluError("only one of the files can be standard input")
    if [weights, tune, oracle].count(None) < 2:
        raise FstsluError("give only one of --weights, --tune and --oracle")
    if oracle is not None and output is not None:
        raise FstsluError("--oracle makes no combination for --output to hold")
    voting = Voting(method, alpha, null_confidence)
    chosen = checked_weights(None if weights is None else _read_weights(weights), len(paths))
    files = read_hypotheses(paths, voting, as_ctm=as_ctm)
    if oracle is not None:
        references, *systems = files.against(oracle, "test")
        _print_oracle(references, list(zip(paths, systems, strict=True)), files.measure, as_json)
        return
    if tune is not None:
        references, *systems = files.against(tune, "dev")
        tuned = ",".join(f"{weight:.6g}" for weight in tune_rover_weights(references, systems, voting))
        say(f"tuned: --weights {tuned}")
        # As printed, so that passing them back gives the same output.
        chosen = _read_weights(tuned)
    files.write_vote(chosen, voting, None if output == "-" else output)


def _read_weights(written: str) -> list[float]:
    try:
        return [float(weight) for weight in written.split(",")]
    except ValueError:
        raise FstsluError(f"--weights takes numbers such as 2,1,0.5, not {written!r}") from None


def _print_oracle(
    references: "Sequence[Parse]", systems: "list[tuple[str, Sequence[Parse]]]", measure: str, as_json: bool
) -> None:
    """Each system, most accurate first, with its own errors and the oracle's over it and those before it."""
    from fstslu.combine.parses import additive_oracle

    scored = [(path, fstslu.score(references, parses).value_errors, parses) for path, parses in systems]
    paths, alone, ranked = zip(*sorted(scored, key=lambda system: system[1].errors), strict=True)
    rows = zip(paths, alone, additive_oracle(references, ranked), strict=True)
    if as_json:
        listed = [
            {"file": path, "alone": own.to_dict(), "oracle": best.to_dict()} for path, own, best in rows
        ]
        print_json_lines([{"measure": measure.lower(), "systems": listed}])
        return
    from fstslu.cli.terminal import figures_table, literal, results_console

    table = figures_table(["System"], [f"{measure} %", "Additive oracle %"])
    for path, own, best in rows:
        table.add_row(literal(path), f"{own.rate:.1f}", f"{best.rate:.1f}")
    results_console().print(table)
