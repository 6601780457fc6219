"""scikit-rough's greedy reduct of a Parquet file, as its documentation shows it."""

import sys

import pandas as pd
from skrough.algorithms.reducts import get_approx_reduct_greedy_heuristic
from skrough.dataprep import prepare_factorized_data
from skrough.disorder_measures import gini_impurity

frame = pd.read_parquet(sys.argv[1])
x, _, y, _ = prepare_factorized_data(frame, "class")
[reduct] = get_approx_reduct_greedy_heuristic(x, y, gini_impurity, epsilon=0.0)
print(", ".join(frame.columns.drop("class")[sorted(reduct.attrs)]))
