// Yu et al.: the biaffine scorer reads the word vectors themselves.
{ scorer+:: { hidden_dim: null } }
