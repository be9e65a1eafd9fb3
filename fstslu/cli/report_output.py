"""Printing scores, the same way for `eval` and `score`."""

from fstslu.cli.json_output import print_json_lines
from fstslu.scoring import Report


def print_report(report: Report, *, as_json: bool, show_errors: bool) -> None:
    """Print one JSON object, or tables. The wrong utterances, which may be thousands, only on request."""
    if as_json:
        scores = report.to_dict()
        if not show_errors:
            del scores["mistakes"]
        print_json_lines([scores])
    else:
        from fstslu.cli.terminal.scores import show_report

        show_report(report, show_errors=show_errors)
