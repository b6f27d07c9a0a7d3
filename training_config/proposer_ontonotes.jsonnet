// Li 2021, step one: the region proposer for OntoNotes 5. Then train two_stage_ontonotes.jsonnet.
(import 'templates/proposer.libsonnet') + {
  corpus:: 'ontonotes',
  max_width:: 6,
  class_weights:: [0.3, 0.7],
  pieces_per_sentence:: 24,
}
