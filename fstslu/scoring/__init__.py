"""Alignment and error rates, counted as NIST's sclite counts them."""

from fstslu.scoring.alignment import Edit, Step, align
from fstslu.scoring.report import Calibration, Confusion, ErrorCounts, MatchCounts, Mistake, Report
from fstslu.scoring.scorer import pair_by_id, score

__all__ = [
    "Calibration",
    "Confusion",
    "Edit",
    "ErrorCounts",
    "MatchCounts",
    "Mistake",
    "Report",
    "Step",
    "align",
    "pair_by_id",
    "score",
]
