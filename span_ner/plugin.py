"""Importing this registers every span_ner component with AllenNLP."""
