"""Metrics for the trainer."""
