"""The methods that ICOCC's paper compares itself with, and MRQy.

Each one-class rival takes training and test images shaped (count, channels, rows, cols), from 0
to 1, and gives scores shaped (settings, tests), larger for odder images.
"""

from benchmarks.rivals import cocsvm, dagmm, dsebm, ocsvm
from mriqc_daemon.assessment.evaluation.figures import auc

RIVALS = {"ocsvm": ocsvm.score, "cocsvm": cocsvm.score, "dsebm": dsebm.score, "dagmm": dagmm.score}


def best_setting(scores, odd):
    """As in the paper, a rival's setting is chosen on the test labels, which flatters it."""
    return max(scores, key=lambda row: auc(odd, row))
