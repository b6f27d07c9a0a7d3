"""A trained model -> a folder that `span_ner.runtime` runs."""
