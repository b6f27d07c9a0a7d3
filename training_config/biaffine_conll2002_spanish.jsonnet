// Yu, Bohnet and Poesio 2020: CoNLL-2002 Spanish, flat. Published test F1: 90.3.
(import 'templates/biaffine.libsonnet') + {
  corpus:: 'conll2002_spanish',
  language:: 'es',
  clash:: 'flat',
  context:: false,  // with true, BERT reads across each 25 sentences, as in the authors' run
  train_on_dev:: true,
  epochs:: 100,  // about 45,000 steps; the paper's run has 40,000
  batch_pieces:: 1024,
}
