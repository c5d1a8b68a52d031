"""This machine's rate for a large float32 matrix product, in each library that pgbidir could call."""

import numpy as np

from benchmarks.drivers.protocol import serve, timed
from pgbidir.runtime import import_tensorflow, own_process

own_process()
tf = import_tensorflow()


def multiply(job: dict) -> dict:
    width = job["width"]
    array = np.random.default_rng(0).standard_normal((width, width), np.float32)
    tensor = tf.constant(array)
    compiled = tf.function(tf.matmul, jit_compile=True)
    # Reading an element makes a GPU finish. NumPy comes last, as its threads keep spinning after a product.
    products = {
        "TensorFlow": lambda: float(tf.matmul(tensor, tensor)[0, 0]),
        "XLA": lambda: float(compiled(tensor, tensor)[0, 0]),
        "NumPy": lambda: array @ array,
    }
    rates = {}
    for name, product in products.items():
        product()
        rates[name] = [2 * width**3 / timed(product) for _ in range(job["repeats"])]
    return {"flops": rates}


if __name__ == "__main__":
    serve(multiply=multiply)
