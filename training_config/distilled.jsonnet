// A small, fast student of your own model, on your own text:
//   --set teacher=runs/custom --set unlabelled_data=mail/
// It learns from the train file in the data folder too. If there is none:
//   --set train_data=null --set dev_data=null
(import 'templates/cpu_biaffine.libsonnet') + (import 'templates/own_data.libsonnet') + {
  teacher:: error 'Name the model to learn from: --set teacher=MODEL',

  encoder:: 'sentence-transformers/all-MiniLM-L12-v2',
  encoder_layers:: 6,

  // The layers over the span grid would cost a shallow student much of its speed.
  width_embedding:: 0,
  grid_blocks:: 0,
  case_fraction:: 0,  // the student sees each text as its teacher did

  epochs:: 4,
  min_epoch_steps:: 100,
  batch_pieces:: 1280,
  gpu_batch_pieces:: if self.batch_pieces == 1280 then 8192,  // a size of your own is kept
}
