// Yu, Bohnet and Poesio 2020: CoNLL-2002 Spanish, flat. Published test F1: 90.3.
// The files mark no documents, so as in the authors' run, each 25 sentences are read as one.
(import 'templates/biaffine.libsonnet') + {
  corpus:: 'conll2002_spanish',
  language:: 'es',
  clash:: 'flat',
  train_on_dev:: true,
  epochs:: 100,  // about as many words as the paper's 40,000 steps of one document
  batch_pieces:: 2048,  // four windows, as such a document has
}
