"""A faulty model: naive Bayes, which counts correlated features as independent evidence."""

from sklearn.naive_bayes import GaussianNB

from priorshift.study.models._sklearn import fitted
from priorshift.study.models._task import Task, Trained

TITLE = "Overconfident"


def train(task: Task) -> Trained:
    return fitted(task, GaussianNB(var_smoothing=1e-2), lambda model, X: model.predict_proba(X).clip(1e-300))
