// Flat entities in CoNLL-2003 English, in minutes on a laptop.
(import '../templates/cpu_biaffine.libsonnet') + {
  corpus:: 'conll2003',
  clash:: 'flat',
  epochs:: 5,
}
