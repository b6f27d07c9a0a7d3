"""What span_ner adds to AllenNLP's training loop."""
