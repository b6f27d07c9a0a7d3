// Yu, Bohnet and Poesio 2020: CoNLL-2003 German, flat. Published test F1: 86.4, and 90.2 revised.
(import 'templates/biaffine.libsonnet') + {
  revised:: false,  // the tags of 2006
  corpus:: if self.revised then 'conll2003_german_revised' else 'conll2003_german',
  language:: 'de',
  clash:: 'flat',
  train_on_dev:: true,
  epochs:: 133,  // 100,000 steps of one document
  batch_pieces:: 640,
  fields+:: ['revised'],
}
