// Yu, Bohnet and Poesio 2020: CoNLL-2002 Dutch, flat. Published test F1: 93.5.
(import 'templates/biaffine.libsonnet') + {
  corpus:: 'conll2002_dutch',
  language:: 'nl',
  clash:: 'flat',
  train_on_dev:: true,
  epochs:: 111,  // 40,000 steps of one document
  batch_pieces:: 1536,  // three windows, as an average document has
}
