// The biaffine scorer straight on the small encoder.
(import 'biaffine.libsonnet') + (import 'small_encoder.libsonnet') + {
  scorer:: { type: 'biaffine', hidden_dim: 128, activation: 'gelu', dropout: 0.1, width_buckets: 32 },
  smoothing:: 0.1,
}
