"""Entities and scores as HTML that works offline."""

from span_ner.common.drawing import draw_entities, entity_styles, label_hues
from span_ner.report.page import write_report

__all__ = ["draw_entities", "entity_styles", "label_hues", "write_report"]
