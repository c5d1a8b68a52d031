"""The twin of `pgbidir.search` in stock TensorFlow ops. NumPy is the reference, and the one to read first.

Files, names and shapes follow it. B is the articles of the whole batch and T is `max_dec_steps`.
"""
