"""A system's work over a data set: decoding, following a run and comparing; and the guard of outputs."""
