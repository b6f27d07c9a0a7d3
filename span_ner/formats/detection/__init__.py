"""All guessing: from a sample of a file to its format, and to options for its reader."""
