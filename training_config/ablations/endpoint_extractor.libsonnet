// AllenNLP's endpoint extractor: a span's first word beside its last.
(import '../templates/use_extractor.libsonnet')({ type: 'endpoint', combination: 'x,y' })
