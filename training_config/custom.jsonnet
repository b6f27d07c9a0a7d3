// Your own train, dev and test files in the data folder, on a GPU.
// For a language other than English: --set encoder=FacebookAI/xlm-roberta-base
(import 'templates/biaffine_head.libsonnet') + (import 'templates/own_data.libsonnet') + {
  encoder:: 'FacebookAI/roberta-base',
  pooling:: 'first_last',
  smoothing:: 0.1,

  epochs:: 20,
  min_epoch_steps:: 25,
  batch_pieces:: 1536,
  gpu_batch_pieces:: if self.batch_pieces == 1536 then 4096,  // a size of your own is kept
  schedule:: { type: 'warmup_fraction', warmup: 0.1 },
}
