"""A one-class support vector machine on the raw values, over the paper's grid."""

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import OneClassSVM

NUS = np.arange(1, 10) / 100
GAMMAS = 2.0 ** np.arange(-7, 3)


def score(train, test):
    train, test = (np.reshape(x, (len(x), -1)).astype(np.float64) for x in (train, test))
    within, across = (euclidean_distances(x, train, squared=True) for x in (train, test))
    scores = []
    for gamma in GAMMAS:
        known, new = np.exp(-gamma * within), np.exp(-gamma * across)
        for nu in NUS:
            machine = OneClassSVM(kernel="precomputed", nu=nu).fit(known)
            # Without the offset, which would round tiny kernel values away.
            scores.append(-new[:, machine.support_] @ machine.dual_coef_[0])
    return np.array(scores)
