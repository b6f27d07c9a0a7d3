"""Passage -> Instance."""
