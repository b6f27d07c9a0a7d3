// GENIA, nested: fine-tuned RoBERTa-base, convolution over the span grid, and weight averaging.
// For BioBERT, which has not been run: --set encoder=dmis-lab/biobert-base-cased-v1.2
(import 'templates/cpu_biaffine.libsonnet') + {
  corpus:: 'genia',
  train_on_dev:: true,  // as in Yu et al.'s run; set it to false to compare settings

  encoder:: 'FacebookAI/roberta-base',
  word_shapes:: false,
  passage_pieces:: 256,
  margin:: 32,

  width_embedding:: 32,
  grid_blocks:: 2,
  prior:: 0.01,

  epochs:: 3,
  batch_pieces:: 1536,
  encoder_learning_rate:: 5e-5,
  learning_rate:: 1e-3,
  schedule:: { type: 'warmup_fraction', warmup: 0.1 },
  moving_average:: 0.999,
}
