// Nested entities in GENIA, in minutes on a laptop.
(import '../templates/cpu_two_stage.libsonnet') + {
  corpus:: 'genia',
  max_width:: 12,
  epochs:: 3,
}
