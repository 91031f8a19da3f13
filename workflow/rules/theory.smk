rule theory_run:
    output:
        scores="results/{study}/run/{experiment}.json",
    log:
        "logs/theory_run/{study}/{experiment}.log",
    wildcard_constraints:
        study=studies_of("theory"),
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


rule theory_report:
    input:
        runs=rules.aggregate.output.runs,
    output:
        rates=report("results/{study}/rates.csv", "../report/rates.rst", category="{study}"),
        png=report("results/{study}/rates.png", "../report/rates.rst", category="{study}"),
        pdf="results/{study}/rates.pdf",
    log:
        "logs/theory_report/{study}.log",
    wildcard_constraints:
        study=studies_of("theory"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        code=plan.code("theory_report"),
    script:
        "../../scripts/theory_report.py"
