"""Checkpoints: our format, the folders that hold them, and TensorFlow 1's."""
