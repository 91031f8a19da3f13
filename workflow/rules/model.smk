rule fit:
    """Search for and fit a model at each source size, and store its posteriors."""
    input:
        data=rules.fetch.output.data,
        split=rules.split.output.split,
    output:
        fit="results/{study}/fit/{dataset}/{repeat}-{split}.npz",
    log:
        "logs/fit/{study}/{dataset}/{repeat}-{split}.log",
    conda:
        ENVIRONMENT
    threads: lambda w: fit_threads(config, w.dataset)
    resources:
        mem_mb=lambda w: memory_mb(config, w.dataset, fitting=True),
        runtime=lambda w: fit_minutes(config, w.dataset),
    params:
        model=config["model"],
        seed=config["protocol"]["seed"],
        fractions=lambda w: plan.sweeps(w.study, w.repeat).get("n_p", []),
        code=plan.code("fit"),
    script:
        "../../scripts/fit.py"


rule weigh:
    """Estimate the weights. Its inputs hold no target label."""
    input:
        split=rules.split.output.split,
        fit=rules.fit.output.fit,
    output:
        weights="results/{study}/weigh/{dataset}/{repeat}-{split}.json",
    log:
        "logs/weigh/{study}/{dataset}/{repeat}-{split}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda w: memory_mb(config, w.dataset),
    params:
        sweeps=lambda w: plan.sweeps(w.study, w.repeat),
        code=plan.code("weigh"),
    script:
        "../../scripts/weigh.py"


rule score:
    """Correct the test rows' posteriors and score them."""
    input:
        data=rules.fetch.output.data,
        split=rules.split.output.split,
        fit=rules.fit.output.fit,
        weights=rules.weigh.output.weights,
    output:
        scores="results/{study}/score/{dataset}/{repeat}-{split}.json",
    log:
        "logs/score/{study}/{dataset}/{repeat}-{split}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda w: memory_mb(config, w.dataset),
    params:
        truncation=config["model"]["truncation"],
        code=plan.code("score"),
    script:
        "../../scripts/score.py"
