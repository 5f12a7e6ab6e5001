"""MRQy's image metrics, with an outlier score, since MRQy itself gives no verdict.

It runs in an environment of its own, as it brings in GPL code.
"""

import csv
import subprocess
import tempfile
from pathlib import Path

import nibabel as nib
import numpy as np
from sklearn.covariance import LedoitWolf
from sklearn.ensemble import IsolationForest
from sklearn.preprocessing import RobustScaler

METRICS = "MEAN RNG VAR CV CPP PSNR SNR1 SNR2 SNR3 SNR4 CNR CVP CJV EFC FBER"


def metrics(volumes, python):
    """One row for each volume, with NaN where MRQy gives no figure."""
    with tempfile.TemporaryDirectory() as folder:
        for number, volume in enumerate(volumes):
            affine = np.diag([-1, -1, 1, 1]) @ volume.affine[:, [2, 1, 0, 3]]
            nib.save(nib.Nifti1Image(volume.voxels.T, affine), f"{folder}/v{number}.nii")
        # Its t-SNE plot can fail after the metrics are written, so the exit code is no guide.
        command = [Path(python).absolute(), "-m", "mrqy.QC", "run", folder]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        table = Path(folder, "UserInterface/Data/run/results.tsv")
        lines = table.read_text().splitlines()[2:] if table.exists() else []
    rows = {row["#dataset:Patient"]: row for row in csv.DictReader(lines, delimiter="\t")}
    if len(rows) != len(volumes):
        raise RuntimeError(f"MRQy measured {len(rows)} of {len(volumes)} volumes:\n{run.stderr}")
    ordered = (rows[f"v{number}"] for number in range(len(volumes)))
    return np.array([[float(row[name] or "nan") for name in METRICS.split()] for row in ordered])


def score(train, test):
    """Three outlier scores: largest robust z, Mahalanobis distance and isolation forest."""
    train, test = (np.where(np.isfinite(x), x, np.nan) for x in (train, test))
    scaler = RobustScaler().fit(train)
    train, test = (np.nan_to_num(scaler.transform(x)) for x in (train, test))
    return np.array(
        [
            np.abs(test).max(1),
            LedoitWolf().fit(train).mahalanobis(test),
            -IsolationForest(random_state=0).fit(train).score_samples(test),
        ]
    )
