// Li 2021, step one: the region proposer for CoNLL-2003. Then train two_stage_conll2003.jsonnet.
(import 'templates/proposer.libsonnet') + {
  corpus:: 'conll2003',
  max_width:: 6,
  class_weights:: [0.5, 0.5],
  pieces_per_sentence:: 22,
}
