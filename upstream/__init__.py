"""How AllenNLP is fetched and patched at build time. Imports the standard library alone."""
