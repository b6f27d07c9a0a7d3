"""Tagging many files: sources -> chunks -> tagged chunks -> an output that can be resumed."""
