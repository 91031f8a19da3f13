# The studies that have no split and no target. Their jobs' rows go to `aggregate` like any others.


rule theory_run:
    output:
        scores="results/{study}/theory_run/{case}.json",
    log:
        "logs/theory_run/{study}/{case}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        settings=lambda w: study(w).settings,
        code=code("theory_run"),
    script:
        "../../scripts/theory_run.py"


rule benchmark_run:
    """Time one case. It takes every core, so that nothing runs beside it."""
    input:
        data=lambda w: f"results/data/{study(w).kind.cases[w.case]}.npz",
    output:
        scores="results/{study}/benchmark_run/{case}.json",
    log:
        "logs/benchmark_run/{study}/{case}.log",
    conda:
        ENVIRONMENT
    threads: os.cpu_count()
    resources:
        mem_mb=4000,
    params:
        root=untracked(str(ROOT)),
        code=code("benchmark_run"),
    script:
        "../../scripts/benchmark_run.py"
