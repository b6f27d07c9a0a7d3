// AllenNLP's crf_tagger in place of the span head. On Yu's recipes this is the BiLSTM-CRF.
(import '../templates/use_tagger.libsonnet')('crf_tagger', 'BIOUL')
