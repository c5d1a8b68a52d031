"""One file for each system. Each is a `keras.Model` that keeps the contract of `base.py`."""
