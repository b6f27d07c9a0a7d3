// Both of Li's stages, trained together on one small encoder.
(import 'proposer.libsonnet') + (import 'two_stage.libsonnet') + (import 'small_encoder.libsonnet') + {
  max_width:: null,
  class_weights:: [0.1, 0.9],
  clash:: 'nested',
}
