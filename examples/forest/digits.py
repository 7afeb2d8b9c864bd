"""Writes scikit-learn's handwritten digits as train.csv and test.csv: digits.py [FOLDER].

The data is the UCI optical digits set, by E. Alpaydin and C. Kaynak.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)
digits = load_digits()
rows = np.column_stack([digits.data, digits.target])
header = ",".join([*digits.feature_names, "digit"])
for name, part in zip(("train", "test"), train_test_split(rows, random_state=0), strict=True):
    np.savetxt(folder / f"{name}.csv", part, "%d", ",", header=header, comments="")
