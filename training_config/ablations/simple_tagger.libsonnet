// AllenNLP's simple_tagger in place of the span head. On Li's recipes this is the BERT tagger.
(import '../templates/use_tagger.libsonnet')('simple_tagger', 'BIO')
