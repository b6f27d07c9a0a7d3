// A four-layer student of best_conll2003.jsonnet, on CoNLL-2003's train file and Reuters-21578.
// For the six-layer one: --set encoder_layers=6 -s runs/six_layer_conll2003
local data = if std.extVar('SPAN_NER_DATA') == '' then 'data' else std.extVar('SPAN_NER_DATA');

(import 'templates/cpu_biaffine.libsonnet') + {
  corpus:: 'conll2003',
  clash:: 'flat',

  teacher:: 'runs/best_conll2003/model.tar.gz',
  unlabelled_data:: data + '/reuters21578',
  cpu_int8:: true,

  encoder:: 'sentence-transformers/all-MiniLM-L12-v2',
  encoder_layers:: 4,
  train_piece_embeddings:: true,
  name_dropout:: 0.15,
  prior:: 0.01,
  tune_threshold:: true,

  passage_pieces:: 192,
  lone_fraction:: 0.05,
  stops:: 'all',  // the train file is shown as raw text will be

  epochs:: 1,
  min_epoch_steps:: 1250,  // the train file five times, beside the other text once
  batch_pieces:: 1024,
  encoder_learning_rate:: 2e-4,
}
