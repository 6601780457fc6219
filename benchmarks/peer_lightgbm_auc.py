"""The AUC on a test file of one LightGBM tree of 31 leaves, fitted to a training file."""

import sys

from peer_lightgbm import fit, load_with_pandas
from sklearn.metrics import roc_auc_score

if __name__ == "__main__":
    train, test = (load_with_pandas(path) for path in sys.argv[1:])
    truth = test.pop("class").cat.codes
    print(roc_auc_score(truth, fit(train).predict(test)))
