"""The maximum-entropy intent classifier that trained systems share. It also finds what is out of scope."""

from fstslu.systems.maxent.classifier import MaxEnt, classify, intent_posteriors

__all__ = ["MaxEnt", "classify", "intent_posteriors"]
