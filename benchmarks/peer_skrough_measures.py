"""scikit-rough's measures of each case that benchmarks/measures.py names, as lines of JSON."""

import json
import sys

import numpy as np
import pandas as pd
from skrough.dataprep import prepare_factorized_data
from skrough.disorder_measures import entropy, gini_impurity
from skrough.disorder_score import get_disorder_score_for_data
from skrough.rough import get_approximations, get_gamma_value


def measures(path, columns, reduct):
    frame = pd.read_parquet(path, columns=[*columns, "class"]).dropna(subset="class")
    x, x_counts, *_ = table = prepare_factorized_data(frame, "class")
    every, kept = list(range(len(columns))), [columns.index(name) for name in reduct]

    def gamma(attributes, without=None):
        return get_gamma_value(*table, [each for each in attributes if each != without])

    whole = gamma(every)
    found = {
        "dependency": whole,
        "decision_power": 1 - get_disorder_score_for_data(*table, gini_impurity, every),
        "entropy": get_disorder_score_for_data(*table, entropy, every),
        **{f"significance of {columns[a]}": whole - gamma(every, a) for a in every},
        "redundant": sum(gamma(kept, each) == whole for each in kept),
        "reduct's dependency": gamma(kept),
    }
    for label in frame["class"].unique():
        members = np.flatnonzero(frame["class"] == label)
        lower, upper = get_approximations(x, x_counts, members, every)
        found |= {f"lower {label}": len(lower), f"upper {label}": len(upper)}
    return found


for case in sys.argv[1:]:
    print(json.dumps(measures(**json.loads(case))))
