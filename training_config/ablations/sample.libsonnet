// Any recipe, in a minute or two, on the sample corpus with a small encoder.
{
  corpus:: 'sample',
  encoder:: 'sentence-transformers/all-MiniLM-L6-v2',
  vectors:: 'none',
  train_on_dev:: false,
  epochs:: 20,
  batch_pieces:: 256,
}
