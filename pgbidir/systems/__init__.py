"""What summarizes: the selector, a generator and a baseline, each behind the one interface of `system.py`."""
