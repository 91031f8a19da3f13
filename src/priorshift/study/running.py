"""A whole study in this process, through the functions that the rules call. It writes no file, and resumes nothing."""

from collections.abc import Mapping

from priorshift.study.engine.aggregating import Tables, aggregate
from priorshift.study.engine.drawing import draw_splits, draw_targets
from priorshift.study.engine.fitting import fit
from priorshift.study.engine.predicting import Samples
from priorshift.study.engine.scoring import score
from priorshift.study.engine.weighing import weigh
from priorshift.study.planning.study import Study
from priorshift.study.samples import EMPTY, Dataset


def run(study: Study, datasets: Mapping[str, Dataset]) -> Tables:
    jobs = []
    for job in study.jobs():
        data = datasets[job.dataset]
        setups = list(study.setups(job))
        features = data._replace(labels=EMPTY)
        splits = draw_splits(study.kind.design, data, setups)
        targets = draw_targets(study.kind.design, data, setups)
        fits = {
            model.name: fit(model, features, splits, study.holds_out(model))
            for model in study.models_of(job.dataset).values()
        }
        samples = Samples(data, splits, targets, study.settings["calibration"], list(fits), fits.__getitem__)
        for name, methods in study.method_jobs.items():
            answers = weigh(
                samples._replace(data=features), methods, study.with_intervals, study.retrained(job.dataset, name)
            )
            jobs.append(score(samples, answers, **study.scoring(name)))
    return aggregate(jobs, study.listed)
