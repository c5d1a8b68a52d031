"""Ids and sizes that the data and the model must agree on. Checkpoints depend on them all."""

# The four special words, with the 2017 code's ids.
UNK, PAD, START, STOP = range(4)
SPECIAL_WORDS = ("[UNK]", "[PAD]", "[START]", "[STOP]")

MAX_TAGS = 255  # of each kind; they count from 1, and 0 is a tag that training did not meet
BUCKETS = 50  # for TF, and for IDF

WORD_FEATURES, SENTENCE_FEATURES = 16, 8  # that the selector works out for each
RARE = 10_000  # to the selector, a word with this id or more is as rare as an unknown one
BIGRAM_HASH = 2053, 65_521  # the multiplier and the buckets with which it finds equal bigrams
USUAL_LOGITS = -1.0, -2.5, -2.5  # added to its three for each word: about those of the labels' shares in news
LEAST_SALIENCE = 1e-3  # added before the linear selector takes its logarithm
