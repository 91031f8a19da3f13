MODELS = ["klr", "auto", "logistic", "svc", "trees"]


rule comparison:
    input:
        "results/comparison/comparison.md",
        "results/comparison/comparison.png",
        "results/comparison/comparison.pdf",
        "results/comparison/provenance.json",


rule comparison_fit:
    """Tune and fit one model on a split of `paper`. KLR reuses the fit of that study."""
    input:
        data="results/data/{dataset}.npz",
        split="results/paper/split/{dataset}/{repeat}-{split}.npz",
        fit=lambda w: ["results/paper/fit/{dataset}/{repeat}-{split}.npz"] if w.model == "klr" else [],
    output:
        model="results/comparison/fit/{dataset}/{repeat}-{split}/{model}.npz",
    log:
        "logs/comparison_fit/{dataset}/{repeat}-{split}/{model}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda w: memory_mb(config, w.dataset, fitting=True),
    params:
        model=config["model"],
        seed=config["protocol"]["seed"],
        code=plan.code("comparison_fit"),
    script:
        "../../scripts/comparison_fit.py"


rule comparison_score:
    input:
        data="results/data/{dataset}.npz",
        split="results/paper/split/{dataset}/{repeat}-{split}.npz",
        models=expand("results/comparison/fit/{dataset}/{repeat}-{split}/{model}.npz", model=MODELS, allow_missing=True),
    output:
        scores="results/comparison/score/{dataset}/{repeat}-{split}.json",
    log:
        "logs/comparison_score/{dataset}/{repeat}-{split}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda w: memory_mb(config, w.dataset),
    params:
        strengths=config["comparison"]["strengths"],
        seed=config["protocol"]["seed"],
        code=plan.code("comparison_score"),
    script:
        "../../scripts/comparison_score.py"


use rule aggregate as comparison_aggregate with:
    input:
        scores=plan.jobs("comparison", "results/comparison/score/{dataset}/{repeat}-{split}.json"),
    output:
        runs="results/comparison/runs.csv",
    log:
        "logs/comparison_aggregate.log",
    params:
        datasets=config["comparison"]["datasets"],
        code=plan.code("aggregate"),


rule comparison_report:
    input:
        runs="results/comparison/runs.csv",
    output:
        table=report("results/comparison/comparison.md", "../report/comparison.rst", category="comparison"),
        png=report("results/comparison/comparison.png", "../report/comparison.rst", category="comparison"),
        pdf="results/comparison/comparison.pdf",
    log:
        "logs/comparison_report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        titles=plan.titles("comparison"),
        code=plan.code("comparison_report"),
    script:
        "../../scripts/comparison_report.py"


use rule provenance as comparison_provenance with:
    input:
        runs="results/comparison/runs.csv",
        origins=expand("results/data/{dataset}.json", dataset=config["comparison"]["datasets"]),
    output:
        provenance="results/comparison/provenance.json",
    log:
        "logs/comparison_provenance.log",
    params:
        settings=plan.settings("comparison"),
        stages={stage: plan.code(stage) for stage in (*STAGES[:3], "comparison_fit", "comparison_score")},
        code=plan.code("provenance"),
