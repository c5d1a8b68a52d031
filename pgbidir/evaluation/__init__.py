"""Scores, their statistics, result files and comparisons. Imports no TensorFlow."""
