rule fit:
    """Search for and fit the paper's model at each source size, and store its coefficients."""
    input:
        data=rules.fetch.output.data,
        split=rules.split.output.split,
    output:
        fit="results/{study}/fit/{dataset}/{repeat}-{split}.npz",
    log:
        "logs/fit/{study}/{dataset}/{repeat}-{split}.log",
    conda:
        ENVIRONMENT
    threads: lambda w: min(fit_threads(config, w.dataset), max(1, cores() // 2))
    resources:
        mem_mb=lambda w: memory_mb(config, w.dataset, "klr", study(w).source_rows),
        runtime=lambda w: fit_minutes(config, w.dataset),
    params:
        settings=config["model"],
        seed=config["protocol"]["seed"],
        sweeps=lambda w: plan.sweeps(w, "n_p"),
        code=plan.code("fit"),
    script:
        "../../scripts/fit.py"


rule fit_model:
    """Train any model, with out-of-fold posteriors where they are needed. KLR starts from the search of `fit`."""
    input:
        data=rules.fetch.output.data,
        split=plan.split_file,
        earlier=lambda w: plan.at_home(rules.fit.output.fit, w) if w.model == "klr" else [],
    output:
        fit="results/{study}/fit/{dataset}/{repeat}-{split}/{model}.npz",
    log:
        "logs/fit_model/{study}/{dataset}/{repeat}-{split}/{model}.log",
    conda:
        ENVIRONMENT
    threads: lambda w: min(fit_threads(config, w.dataset), max(1, cores() // 2))
    resources:
        mem_mb=lambda w: memory_mb(config, w.dataset, w.model, study(w).source_rows),
        runtime=lambda w: 5 * fit_minutes(config, w.dataset),
    params:
        model=lambda w: study(w).model(w.model),
        settings=lambda w: config["model"] if w.model == "klr" else {},
        seed=config["protocol"]["seed"],
        sweeps=lambda w: plan.sweeps(w, "n_p", "shift"),
        held_out=lambda w: study(w).holds_out(w.model),
        code=plan.code("fit_model"),
    script:
        "../../scripts/fit_model.py"


rule weigh:
    """Estimate the weights. It reads no target label."""
    input:
        data=rules.fetch.output.data,
        split=plan.split_file,
        fits=plan.fit_files,
    output:
        weights="results/{study}/weigh/{dataset}/{repeat}-{split}.json",
        corrected="results/{study}/weigh/{dataset}/{repeat}-{split}.npz",
    log:
        "logs/weigh/{study}/{dataset}/{repeat}-{split}.log",
    conda:
        ENVIRONMENT
    threads: lambda w: fit_threads(config, w.dataset)
    resources:
        mem_mb=lambda w: memory_mb(config, w.dataset),
    params:
        models=lambda w: list(study(w).model_entries),
        estimators=lambda w: study(w).estimator_code(),
        methods=lambda w: [method.for_job() for method in study(w).methods],
        calibration=lambda w: study(w).calibration[0],
        scenarios=lambda w: study(w).scenarios_in(w.split),
        sweeps=lambda w: plan.sweeps(w),
        code=plan.code("weigh"),
    script:
        "../../scripts/weigh.py"


rule score:
    """Correct the test rows' posteriors and score them."""
    input:
        data=rules.fetch.output.data,
        split=plan.split_file,
        fits=plan.fit_files,
        weights=rules.weigh.output.weights,
        corrected=rules.weigh.output.corrected,
    output:
        scores="results/{study}/score/{dataset}/{repeat}-{split}.json",
    log:
        "logs/score/{study}/{dataset}/{repeat}-{split}.log",
    conda:
        ENVIRONMENT
    threads: lambda w: fit_threads(config, w.dataset)
    resources:
        mem_mb=lambda w: memory_mb(config, w.dataset),
    params:
        models=lambda w: list(study(w).model_entries),
        sweeps=lambda w: plan.sweeps(w),
        calibration=lambda w: study(w).calibration[0],
        truncation=config["model"]["truncation"],
        ceiling=lambda w: study(w).kind.ceiling,
        code=plan.code("score"),
    script:
        "../../scripts/score.py"
