// Your own train, dev and test files in the data folder, on a GPU.
(import 'templates/biaffine_head.libsonnet')
+ (import 'templates/own_data.libsonnet')
+ (import 'templates/from_the_data.libsonnet')
+ {
  // Both have the MIT licence.
  encoder_choices:: [
    { name: 'FacebookAI/roberta-base', learning_rate: 2e-5 },
    { name: 'FacebookAI/xlm-roberta-base', learning_rate: 2e-5, pieces: 0.9 },
  ],
  pooling:: 'first_last',
  smoothing:: 0.1,

  epoch_choices:: [[0, 20], [400000, 10], [1300000, 5]],
  min_epoch_steps:: 25,
  batch_pieces:: 1536,
  gpu_batch_pieces:: if self.batch_pieces == 1536 then 4096,  // a size of your own is kept
  schedule:: { type: 'warmup_fraction', warmup: 0.1 },
}
