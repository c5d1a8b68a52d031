"""Tokens to ids to batches. Only `pipeline` imports TensorFlow."""
