// Yu et al.: no word vectors, whatever SPAN_NER_VECTORS says.
{ vectors:: null }
