"""A trained network put to use: stepping a decoder, in TensorFlow or NumPy, and grounding what it writes."""
