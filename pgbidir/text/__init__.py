"""Files, tokens, sentences and ROUGE. Imports no TensorFlow."""
