rule benchmark_run:
    """Time one case. It takes every core, so that nothing runs beside it."""
    input:
        data=lambda w: f"results/data/{study(w).kind.runs[w.case]}.npz",
    output:
        timings="results/{study}/run/{case}.json",
    log:
        "logs/benchmark_run/{study}/{case}.log",
    wildcard_constraints:
        study=studies_of("benchmark"),
    conda:
        ENVIRONMENT
    threads: os.cpu_count()
    resources:
        mem_mb=4000,
    params:
        settings={"sizes": config["data"]["aloi355"]["sizes"], "protocol": config["protocol"], "model": config["model"]},
        code=plan.code("benchmark_run"),
    script:
        "../../scripts/benchmark_run.py"


rule benchmark_report:
    input:
        timings=lambda w: study(w).results(),
    output:
        table=report("results/{study}/benchmark.md", "../report/benchmark.rst", category="{study}"),
        png=report("results/{study}/benchmark.png", "../report/benchmark.rst", category="{study}"),
        pdf="results/{study}/benchmark.pdf",
    log:
        "logs/benchmark_report/{study}.log",
    wildcard_constraints:
        study=studies_of("benchmark"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        code=plan.code("benchmark_report"),
    script:
        "../../scripts/benchmark_report.py"
