"""The default model of ``PriorShiftClassifier()`` and ``priorshift fit``."""

from priorshift.core.arrays import Array
from priorshift.recipe import training
from priorshift.study.models._task import Fit, Task, Trained
from priorshift.tables.encoding import varying

TITLE = "Recipe"


def train(task: Task) -> Trained:
    def used(numbers: Array, text: Array) -> tuple[Array, Array]:
        return numbers.compress(varying(task.numbers), axis=1), text.compress(varying(task.text), axis=1)

    ensemble, held_out, rows, refit = training.train(*used(task.numbers, task.text), task.labels, task.seed)
    fit = Fit(calibrated=True, held_out_rows=rows)
    return Trained(lambda *table: ensemble.predict_proba(*used(*table)), refit, held_out, fit)
