rule fit:
    """Search for and fit the paper's model on each source, and store its coefficients."""
    input:
        data=rules.fetch.output.data,
        splits=rules.split.output.splits,
    output:
        fits="results/{study}/fit/{dataset}/{repeat}-{split}.npz",
    log:
        "logs/fit/{study}/{dataset}/{repeat}-{split}.log",
    conda:
        ENVIRONMENT
    threads: lambda w: min(needs(w).threads, max(1, cores() // 2))
    resources:
        mem_mb=lambda w: needs(w).memory_mb(model(w)),
        runtime=lambda w: 10 + int(needs(w).seconds) // (1 if w.get("model") else 3),
    params:
        model=untracked(model),
        hold_out=lambda w: bool(w.get("model")) and study(w).holds_out(model(w)),
        code=code("fit"),
        model_code=lambda w: [model(w), entry_digest(model(w).entry)],
    script:
        "../../scripts/fit.py"


# Train any model, with out-of-fold posteriors where they are needed. KLR starts from the result of `fit`.
use rule fit as fit_model with:
    input:
        data=rules.fetch.output.data,
        splits=rules.split.output.splits,
        earlier=lambda w: "results/{study}/fit/{dataset}/{repeat}-{split}.npz" if w.model == "klr" else [],
    output:
        fits="results/{study}/fit/{dataset}/{repeat}-{split}/{model}.npz",
    log:
        "logs/fit_model/{study}/{dataset}/{repeat}-{split}/{model}.log",


rule weigh:
    """Run the built-in methods, or one that has its own job, on each target. It reads no label that scores them."""
    input:
        data=rules.fetch.output.data,
        splits=rules.split.output.splits,
        fits=fit_files,
        targets=rules.draw.output.targets,
    output:
        answers="results/{study}/weigh/{dataset}/{repeat}-{split}/{methods}.npz",
    log:
        "logs/weigh/{study}/{dataset}/{repeat}-{split}/{methods}.log",
    conda:
        ENVIRONMENT
    threads: lambda w: needs(w).threads
    resources:
        mem_mb=lambda w: max(map(needs(w).memory_mb, [None, *study(w).retrained(w.dataset, w.methods)])),
    params:
        models=lambda w: [model.name for model in study(w).models_of(w.dataset).values()],
        retrained=lambda w: study(w).retrained(w.dataset, w.methods),
        calibrations=lambda w: study(w).settings["calibration"],
        methods=lambda w: study(w).method_jobs[w.methods],
        with_intervals=lambda w: study(w).with_intervals,
        methods_code=lambda w: describing.digests(method.entry for method in study(w).method_jobs[w.methods]),
        code=code("weigh"),
    script:
        "../../scripts/weigh.py"


rule score:
    """Correct the posteriors as each answer says, and score them."""
    input:
        data=rules.fetch.output.data,
        splits=rules.split.output.splits,
        fits=fit_files,
        targets=rules.draw.output.targets,
        answers=rules.weigh.output.answers,
    output:
        scores="results/{study}/score/{dataset}/{repeat}-{split}/{methods}.json",
    log:
        "logs/score/{study}/{dataset}/{repeat}-{split}/{methods}.log",
    conda:
        ENVIRONMENT
    threads: lambda w: needs(w).threads
    resources:
        mem_mb=lambda w: needs(w).memory_mb(),
    params:
        models=lambda w: [model.name for model in study(w).models_of(w.dataset).values()],
        calibrations=lambda w: study(w).settings["calibration"],
        settings=lambda w: study(w).scoring(w.methods),
        metrics=lambda w: describing.digests(study(w).own_metrics),
        code=code("score"),
    script:
        "../../scripts/score.py"
