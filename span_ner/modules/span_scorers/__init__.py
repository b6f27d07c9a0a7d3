"""Span scorers: word vectors -> a logit for every span and class."""

from span_ner.modules.span_scorers.span_scorer import SpanScorer

__all__ = ["SpanScorer"]
