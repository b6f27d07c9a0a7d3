// AllenNLP's crf_tagger in place of the span head. On Yu's recipes this is the BiLSTM-CRF.
{ head:: { type: 'tagger', tagger: { type: 'crf_tagger' }, scheme: 'BIOUL' } }
