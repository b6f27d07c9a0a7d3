// AllenNLP's self-attentive extractor: a weighted mean of a span's words.
(import '../templates/use_extractor.libsonnet')({ type: 'self_attentive' })
