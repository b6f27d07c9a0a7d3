// Your own train, dev and test files in the data folder, on a laptop.
(import '../templates/cpu_biaffine.libsonnet')
+ (import '../templates/own_data.libsonnet')
+ (import '../templates/from_the_data.libsonnet')
+ {
  local base = {
    learning_rate: 8e-5,
    batch_pieces: 384,
    epochs: [[0, 5], [40000, 4], [60000, 3], [1000000, 2]],
  },
  // Their licences are MIT, Apache 2.0 and MIT.
  encoder_choices:: [
    base { name: 'FacebookAI/roberta-base' },
    base { name: 'google-bert/bert-base-multilingual-cased', pieces: 0.9 },
    base { name: 'FacebookAI/xlm-roberta-base', pieces: 0.6 },
  ],
  // An encoder that you name is trained as the small one is.
  trained_layers:: if self.chooses_encoder then 8,
  word_shapes:: !self.chooses_encoder,
  batch_pieces:: if self.chooses_encoder then 'auto' else super.batch_pieces,
  epoch_choices:: [[0, 5], [13000, 10], [130000, 5], [1300000, 3]],
  min_epoch_steps:: 50,
  gpu_batch_pieces:: if std.member(['auto', 640], self.batch_pieces) then 2560,  // a size of your own is kept
}
