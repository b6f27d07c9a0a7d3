// The biaffine scorer straight on the small encoder.
(import 'biaffine_head.libsonnet') + (import 'small_encoder.libsonnet') + { smoothing:: 0.1 }
