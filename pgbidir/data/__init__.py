"""Tokens to ids to batches. Imports no TensorFlow."""
