EXPERIMENTS = ["smooth_1", "smooth_2", "rough_1", "rough_2", "small_values_1", "true", "absent", "floor", "truncation"]


rule theory:
    input:
        "results/theory/rates.csv",
        "results/theory/rates.png",
        "results/theory/rates.pdf",
        "results/theory/provenance.json",


rule theory_run:
    output:
        scores="results/theory/run/{experiment}.json",
    log:
        "logs/theory_run/{experiment}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        settings=config["theory"] | {"seed": config["protocol"]["seed"]},
        code=plan.code("theory_run"),
    script:
        "../../scripts/theory_run.py"


use rule aggregate as theory_aggregate with:
    input:
        scores=expand("results/theory/run/{experiment}.json", experiment=EXPERIMENTS),
    output:
        runs="results/theory/runs.csv",
    log:
        "logs/theory_aggregate.log",
    params:
        datasets=[],
        code=plan.code("aggregate"),


rule theory_report:
    input:
        runs="results/theory/runs.csv",
    output:
        rates=report("results/theory/rates.csv", "../report/rates.rst", category="theory"),
        png=report("results/theory/rates.png", "../report/rates.rst", category="theory"),
        pdf="results/theory/rates.pdf",
    log:
        "logs/theory_report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        code=plan.code("theory_report"),
    script:
        "../../scripts/theory_report.py"


use rule provenance as theory_provenance with:
    input:
        runs="results/theory/runs.csv",
        origins=expand("results/data/{dataset}.json", dataset=[]),
    output:
        provenance="results/theory/provenance.json",
    log:
        "logs/theory_provenance.log",
    params:
        settings=plan.settings("theory"),
        stages={stage: plan.code(stage) for stage in ["theory_run"]},
        code=plan.code("provenance"),
