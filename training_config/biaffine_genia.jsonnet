// Yu, Bohnet and Poesio 2020: GENIA, nested. Published test F1: 80.5.
(import 'templates/biaffine.libsonnet') + {
  corpus:: 'genia',
  train_on_dev:: true,
  epochs:: 50,
  batch_pieces:: 512,
}
