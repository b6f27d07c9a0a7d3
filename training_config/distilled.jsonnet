// A small, fast student of a published model or of your own, on your own text:
//   --set teacher=dslim/bert-base-NER --set unlabelled_data=mail/
// If the data folder has a train file it learns from that too, and is scored on a dev file.
local own_splits = std.split(std.extVar('span_ner_own_splits'), ',');

(import 'templates/cpu_biaffine.libsonnet')
+ (import 'templates/own_data.libsonnet')
+ (import 'templates/from_the_data.libsonnet')
+ {
  teacher:: error 'Name the model to learn from: --set teacher=MODEL',
  cpu_int8:: true,

  local has(split) = self.corpus != 'custom' || std.member(own_splits, split),
  train_data:: if has('train') then super.train_data,
  dev_data:: if has('dev') then super.dev_data,

  encoder_choices:: [
    { name: 'sentence-transformers/all-MiniLM-L12-v2' },
    { name: 'sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2', pieces: 0.9 },
  ],
  encoder_layers:: 4,
  train_piece_embeddings:: true,

  // The layers over the span grid would cost a shallow student much of its speed.
  width_embedding:: 0,
  grid_blocks:: 0,
  case_fraction:: 0,  // the student sees each text as its teacher did
  lone_fraction:: 0.05,

  epoch_choices:: [],
  epochs:: if self.train_data == null then 2 else 4,
  min_epoch_steps:: if self.train_data == null then 250 else 100,
  batch_pieces:: 768,
  gpu_batch_pieces:: if self.batch_pieces == 768 then 8192,  // a size of your own is kept
  encoder_learning_rate:: 3e-4,
}
