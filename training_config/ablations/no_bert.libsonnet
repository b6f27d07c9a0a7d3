// Yu et al.: no transformer. Its tokenizer still measures the passages.
{ use_transformer:: false }
