"""Alignment and error rates, counted as NIST's sclite counts them."""

from fstslu.scoring.alignment import Edit, Step, align
from fstslu.scoring.calibration import Calibration
from fstslu.scoring.counts import ErrorCounts, MatchCounts
from fstslu.scoring.pairing import pair_by_id
from fstslu.scoring.report import Confusion, Mistake, Report
from fstslu.scoring.scorer import score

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
