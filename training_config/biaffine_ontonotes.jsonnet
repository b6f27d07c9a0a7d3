// Yu, Bohnet and Poesio 2020: OntoNotes 5 (LDC2013T19), flat. Published test F1: 91.3.
(import 'templates/biaffine.libsonnet') + {
  corpus:: 'ontonotes',
  clash:: 'flat',
  epochs:: 71,  // 200,000 steps of one document
  batch_pieces:: 640,
}
