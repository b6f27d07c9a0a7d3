"""The parts that a config composes into a model."""
