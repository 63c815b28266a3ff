"""`fit_table` with its defaults against scikit-learn's imputer and linear model, on the same rows.

    DERIVO_SHARED=... python tests/benchmarks/published_tables.py [SEEDS]

It prints the test R² of each seed.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from derivo_plugins.fit import fit_table
from derivo_plugins.fit.splitting import split
from derivo_plugins.tables import ColumnRoles, prepare_table

TABLES = [
    ("titanic", "survived", ["alive"]),
    ("penguins", "body_mass_g", []),
    ("mpg", "mpg", []),
    ("dowjones", "Price", []),
    ("concrete", "strength", []),
]


def linear(path, target, ignore, seed):
    roles = ColumnRoles(target=target, ignore=ignore)
    table = prepare_table(path, roles)
    training, test, _ = split(table, roles, 0.25, np.random.default_rng(seed))
    frame = pd.read_csv(path).dropna(subset=target)
    if "Date" in frame:
        frame["Date"] = pd.to_datetime(frame["Date"]).map(pd.Timestamp.toordinal)
    X, y = frame.drop(columns=[target, *ignore, "name"], errors="ignore"), frame[target]
    columns = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    model = make_pipeline(columns, LinearRegression())
    return model.fit(X.iloc[training], y.iloc[training]).score(X.iloc[test], y.iloc[test])


def main(seeds=3):
    print("| Table | Target | derivo | Linear |")
    for name, target, ignore in TABLES:
        path, scores = Path(os.environ["DERIVO_SHARED"], "data", "tables", f"{name}.csv"), []
        for seed in range(1, int(seeds) + 1):
            test = fit_table(path, target, ignore=ignore, seed=seed, threads=1).test
            scores.append((test["r2"], linear(path, target, ignore, seed)))
        ours, theirs = (", ".join(f"{x:.3f}" for x in each) for each in zip(*scores, strict=True))
        print(f"| {name} | `{target}` | {ours} | {theirs} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
