"""Trains configs and ablations over seeds, and tabulates them. Only its subprocesses load torch."""
