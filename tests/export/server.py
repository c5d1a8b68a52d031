"""Stands in for tensorflow_model_server: a session, in a process that cannot import pgbidir.

python server.py FOLDER. Pickled (signature, inputs) pairs come on stdin, and their outputs go to stdout.
"""

import pickle
import sys

sys.modules["pgbidir"] = None

import tensorflow as tf  # noqa: E402

with tf.compat.v1.Session(graph=tf.Graph()) as session:
    signatures = tf.compat.v1.saved_model.loader.load(session, ["serve"], sys.argv[1]).signature_def
    while sys.stdin.buffer.peek(1):
        name, inputs = pickle.load(sys.stdin.buffer)
        signature = signatures[name]
        fetches = {key: tensor.name for key, tensor in signature.outputs.items()}
        feeds = {tensor.name: inputs[key] for key, tensor in signature.inputs.items()}
        pickle.dump(session.run(fetches, feeds), sys.stdout.buffer)
        sys.stdout.buffer.flush()
