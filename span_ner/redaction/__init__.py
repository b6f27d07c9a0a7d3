"""What to hide in a text: the model's spans, patterns and known names; and their placeholders."""
