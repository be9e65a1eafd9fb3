"""The intent classifier that trained systems share, and the score that finds what is out of scope."""

from fstslu.intent.classifier import Classifier, classify, intent_posteriors

__all__ = ["Classifier", "classify", "intent_posteriors"]
