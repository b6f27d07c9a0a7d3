// GENIA, nested: fine-tuned BioBERT, convolution over the span grid, and weight averaging.
// For a general encoder: --set encoder=google-bert/bert-base-cased
(import 'templates/cpu_biaffine.libsonnet') + {
  corpus:: 'genia',

  encoder:: 'dmis-lab/biobert-base-cased-v1.2',
  word_shapes:: false,
  passage_pieces:: 256,
  margin:: 32,

  width_embedding:: 32,
  grid_blocks:: 2,
  prior:: 0.01,
  tune_threshold:: true,

  epochs:: 5,
  batch_pieces:: 768,
  encoder_learning_rate:: 4e-5,
  learning_rate:: 1e-3,
  schedule:: { type: 'warmup_fraction', warmup: 0.1 },
  moving_average:: 0.999,
}
