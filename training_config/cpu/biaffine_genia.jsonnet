// Nested entities in GENIA, in minutes on a laptop.
(import '../templates/cpu_biaffine.libsonnet') + {
  corpus:: 'genia',
  epochs:: 4,
}
