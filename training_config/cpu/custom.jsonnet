// Your own train, dev and test files in the data folder, on a laptop.
local helpers = import '../templates/helpers.libsonnet';

(import '../templates/cpu_biaffine.libsonnet')
+ (import '../templates/own_data.libsonnet')
+ (import '../templates/from_the_data.libsonnet')
+ {
  local base = {
    learning_rate: 8e-5,
    batch_pieces: 384,
    epochs: [[0, 5], [40000, 4], [60000, 3], [1000000, 2]],
  },
  local multilingual = base { epochs: [[0, 7], [50000, 5], [70000, 3], [1000000, 2]] },
  // Their licences are MIT, Apache 2.0 and MIT.
  encoder_choices:: [
    base { name: 'FacebookAI/roberta-base' },
    multilingual { name: 'google-bert/bert-base-multilingual-cased', pieces: 0.9 },
    multilingual { name: 'FacebookAI/xlm-roberta-base', pieces: 0.6 },
  ],
  // An encoder that you name is trained as in templates/small_encoder.libsonnet.
  local chooses = helpers.chooses_encoder(self),
  trained_layers:: if chooses then 8,
  word_shapes:: !chooses,
  batch_pieces:: if chooses then 'auto' else super.batch_pieces,
  epoch_choices:: [[0, 5], [13000, 10], [130000, 5], [1300000, 3]],
  min_epoch_steps:: 50,
  gpu_batch_pieces:: if std.member(['auto', 640], self.batch_pieces) then 2560,  // a size of your own is kept
}
