"""A whole BTG search on 10,000 x 1,152, beside as many fits of KNeighborsClassifier.

python -m benchmarks.selector_speed
"""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.common import timed
from skthreat import BTGSelector

N_ROWS, N_FEATURES, N_PLANTED, N_TIMED_FITS = 10_000, 1152, 100, 20


def accuracy(X, y, mask, n_train, n_test):
    X = X[: n_train + n_test, mask]
    return (
        KNeighborsClassifier(3)
        .fit(X[:n_train], y[:n_train])
        .score(X[n_train:], y[n_train:][:n_test])
    )


def main():
    rng = np.random.RandomState(0)
    y = rng.randint(2, size=2 * N_ROWS)
    X = rng.normal(size=(2 * N_ROWS, N_FEATURES)).astype(np.float32)
    X[:, :N_PLANTED] += y[:, np.newaxis] * np.linspace(0.1, 0.6, N_PLANTED)

    masks = rng.rand(N_TIMED_FITS, N_FEATURES) < 0.5
    one_fit = np.mean([timed(accuracy, X, y, mask, 8000, 2000)[0] for mask in masks])
    print(f"one KNeighborsClassifier fit: {one_fit:.3f} s")
    print(f"all features: accuracy {accuracy(X, y, slice(None), N_ROWS, N_ROWS):.3f}")
    for settings in [{}, {"max_samples": None}]:
        seconds, found = timed(BTGSelector(random_state=0, **settings).fit, X[:N_ROWS], y[:N_ROWS])
        print(
            f"{settings or 'defaults'}: {seconds:.1f} s, "
            f"{found.n_evaluations_ * one_fit / seconds:.1f}x as many fits; "
            f"{found.support_.sum()} features, {found.support_[:N_PLANTED].sum()} of them planted; "
            f"accuracy on unseen rows {accuracy(X, y, found.support_, N_ROWS, N_ROWS):.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
