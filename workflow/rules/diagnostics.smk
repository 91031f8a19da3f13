rule diagnostics:
    input:
        "results/diagnostics/diagnostics.md",
        "results/diagnostics/provenance.json",


rule diagnostics_run:
    """Train the default recipe on one balanced source, and try its intervals and tests on fresh targets."""
    input:
        data="results/data/{dataset}.npz",
        split="results/paper/split/{dataset}/{repeat}-balanced.npz",
    output:
        scores="results/diagnostics/run/{dataset}/{repeat}.json",
    log:
        "logs/diagnostics_run/{dataset}/{repeat}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda w: memory_mb(config, w.dataset, fitting=True),
    params:
        withheld=lambda w: int(w.repeat) if int(w.repeat) < config["diagnostics"]["novel_repeats"] else None,
        share=config["diagnostics"]["novel_share"],
        seed=config["protocol"]["seed"],
        code=plan.code("diagnostics_run"),
    script:
        "../../scripts/diagnostics_run.py"


use rule aggregate as diagnostics_aggregate with:
    input:
        scores=plan.jobs("diagnostics", "results/diagnostics/run/{dataset}/{repeat}.json"),
    output:
        runs="results/diagnostics/runs.csv",
    log:
        "logs/diagnostics_aggregate.log",
    params:
        datasets=config["diagnostics"]["datasets"],
        code=plan.code("aggregate"),


rule diagnostics_report:
    input:
        runs="results/diagnostics/runs.csv",
    output:
        table=report("results/diagnostics/diagnostics.md", "../report/diagnostics.rst", category="diagnostics"),
    log:
        "logs/diagnostics_report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        titles=plan.titles("diagnostics"),
        code=plan.code("diagnostics_report"),
    script:
        "../../scripts/diagnostics_report.py"


use rule provenance as diagnostics_provenance with:
    input:
        runs="results/diagnostics/runs.csv",
        origins=expand("results/data/{dataset}.json", dataset=config["diagnostics"]["datasets"]),
    output:
        provenance="results/diagnostics/provenance.json",
    log:
        "logs/diagnostics_provenance.log",
    params:
        settings=plan.settings("diagnostics"),
        stages={stage: plan.code(stage) for stage in (*STAGES[:2], "diagnostics_run")},
        code=plan.code("provenance"),
