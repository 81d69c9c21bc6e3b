"""Time fuzzy-c-means in its own environment: `python peer.py INPUT.npz OUTPUT.npz`."""

import sys
import time
import tracemalloc

import numpy as np
from fcmeans import FCM


def fit(rows, first, m, iterations):
    class Started(FCM):
        def _init_u(self, X):
            self.u = first

    model = Started(n_clusters=first.shape[1], m=m, max_iter=iterations, error=1e-9)
    model.fit(rows)
    return model.centers


if __name__ == "__main__":
    given = np.load(sys.argv[1])
    problem = given["rows"], given["first"], float(given["m"])
    started = time.process_time()
    centers = fit(*problem, int(given["iterations"]))
    seconds = time.process_time() - started
    tracemalloc.start()
    fit(*problem, 1)
    np.savez(sys.argv[2], centers=centers, seconds=seconds, peak=tracemalloc.get_traced_memory()[1])
