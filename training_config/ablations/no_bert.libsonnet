// Yu et al.: no transformer. Its tokenizer still measures the passages.
{
  use_transformer:: false,
  assert self.use_transformer || std.objectHas(self.model.encoder, 'word_embedder') :
         'no_bert leaves the model no input. Add --set characters=true, or word vectors.',
}
