// Li 2021, step one: the region proposer for GENIA. Then train two_stage_genia.jsonnet.
(import 'templates/proposer.libsonnet') + {
  corpus:: 'genia',
  max_width:: 8,
  class_weights:: [0.1, 0.9],
  pieces_per_sentence:: 46,
}
