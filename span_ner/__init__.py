"""Flat and nested named entity recognition on AllenNLP."""
