"""Modules of ours that the edits place inside AllenNLP, and that the edited code calls."""
