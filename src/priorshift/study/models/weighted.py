"""A faulty model: linear logistic regression with balanced class weights, and nothing to say so."""

from sklearn.linear_model import LogisticRegression

from priorshift.study.models._sklearn import fitted
from priorshift.study.models._task import Task, Trained

TITLE = "Class-weighted"


def train(task: Task) -> Trained:
    return fitted(task, LogisticRegression(class_weight="balanced", solver="newton-cg"))
