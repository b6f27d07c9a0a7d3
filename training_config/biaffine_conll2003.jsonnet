// Yu, Bohnet and Poesio 2020: CoNLL-2003 English, flat. Published test F1: 93.5.
(import 'templates/biaffine.libsonnet') + {
  corpus:: 'conll2003',
  clash:: 'flat',
  train_on_dev:: true,
  epochs:: 69,  // 80,000 steps of one document
  batch_pieces:: 448,
}
