import pickle

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("sklearn")

from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from derivo_plugins.fit import GrammarClassifier, GrammarRegressor

QUICK = {"population": 40, "generations": 3, "max_size": 25, "random_state": 0}


@parametrize_with_checks([GrammarRegressor(**QUICK), GrammarClassifier(**QUICK)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_column_names_survive_a_pipeline_a_grid_search_and_pickling(rng):
    X = pd.DataFrame(rng.normal(size=(60, 2)), columns=["body mass", "age"])
    y = 3 * X["body mass"] - 2 * X["age"]
    steps = make_pipeline(
        StandardScaler().set_output(transform="pandas"), GrammarRegressor(**QUICK)
    )
    search = GridSearchCV(steps, {"grammarregressor__max_size": [5, 25]}, cv=2).fit(X, y)
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    assert search.best_params_ == {"grammarregressor__max_size": 25}
    assert "body_mass" in best[-1].formula_
    assert np.allclose(best.predict(X), y)


def test_a_data_frame_is_taken_as_it_comes(rng):
    area, port = rng.uniform(1, 5, 60), rng.random(60) < 0.5
    X = pd.DataFrame({"id": range(60), "area": area, "town": np.where(port, "port", "hill")})
    y = 2 * area + 3 * port
    X.loc[0, "area"], y[1], y[2] = np.nan, np.nan, 1000
    weights = np.r_[1e-9, 1, 1e-12, rng.uniform(1, 2, 57)]
    regressor = GrammarRegressor(**QUICK).fit(X, y, sample_weight=weights)
    assert regressor.predict(X)[3:] == pytest.approx(y[3:], abs=0.01)
    assert "Left out: 'id'" in regressor.notes_[0]
    assert GrammarClassifier(**QUICK).fit(X, X["town"]).score(X, X["town"]) == 1
