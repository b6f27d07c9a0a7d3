"""The parts of default_recipe.py."""
