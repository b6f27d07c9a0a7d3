"""Precision, recall, F1 and error classes of predicted entities. Needs no model."""

from span_ner.scoring.scores import Scores, score_documents
from span_ner.scoring.tables import format_scores

__all__ = ["Scores", "format_scores", "score_documents"]
