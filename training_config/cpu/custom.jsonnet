// Your own train, dev and test files in the data folder, on a laptop.
(import '../templates/cpu_biaffine.libsonnet')
+ (import '../templates/own_data.libsonnet')
+ (import '../templates/from_the_data.libsonnet')
+ {
  local larger = { layers: 6, learning_rate: 1e-4, epochs: [[0, 5], [100000, 3]] },
  // Their licences are Apache 2.0, Apache 2.0 and MIT.
  encoder_choices:: [
    { name: 'sentence-transformers/all-MiniLM-L6-v2', learning_rate: 1.5e-4 },
    larger { name: 'google-bert/bert-base-multilingual-cased', pieces: 0.9 },
    larger { name: 'FacebookAI/xlm-roberta-base', pieces: 0.6 },
  ],
  epoch_choices:: [[0, 5], [10000, 10], [100000, 5], [1000000, 3]],
  min_epoch_steps:: 50,
  gpu_batch_pieces:: if self.batch_pieces == 640 then 2560,  // a size of your own is kept
}
