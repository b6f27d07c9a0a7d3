// Flat entities in CoNLL-2003 English, in minutes on a laptop.
(import '../templates/cpu_two_stage.libsonnet') + {
  corpus:: 'conll2003',
  clash:: 'flat',
  max_width:: 8,
  epochs:: 4,
}
