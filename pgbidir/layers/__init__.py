"""The Keras layers.

Shapes: B articles, S source positions, T summary steps, E embedding width, H hidden width, A memory width
(H or 2H), V vocabulary, M sentences, W positions in a window. A decoder works on N = B * K rows: K hypotheses
for each article (1 in training).
"""
