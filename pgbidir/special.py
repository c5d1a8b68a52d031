"""Ids and sizes that the data and the model must agree on. Checkpoints depend on them all."""

# The four special words, with the 2017 code's ids.
UNK, PAD, START, STOP = range(4)
SPECIAL_WORDS = ("[UNK]", "[PAD]", "[START]", "[STOP]")

MAX_TAGS = 255  # of each kind; they count from 1, and 0 is a tag that training did not meet
BUCKETS = 50  # for TF, and for IDF

# log 0, but finite: its exp is exactly 0, and no gradient meets inf - inf.
IMPOSSIBLE = -1e30
