rule diagnostics_run:
    """Train the default recipe on one source, and try its intervals, tests and correction on fresh targets."""
    input:
        data="results/data/{dataset}.npz",
    output:
        scores="results/{study}/run/{dataset}/{repeat}.json",
    log:
        "logs/diagnostics_run/{study}/{dataset}/{repeat}.log",
    wildcard_constraints:
        study=studies_of("diagnostics"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda w: memory_mb(config, w.dataset, "recipe"),
    params:
        withheld=lambda w: int(w.repeat) if int(w.repeat) < config["diagnostics"]["novel_repeats"] else None,
        share=config["diagnostics"]["novel_share"],
        sizes=lambda w: config["data"][w.dataset].get("sizes", {}),
        protocol={key: config["protocol"][key] for key in ("seed", "concentration", "class_fraction", "targets")},
        code=plan.code("diagnostics_run"),
    script:
        "../../scripts/diagnostics_run.py"


rule diagnostics_report:
    input:
        runs=rules.aggregate.output.runs,
    output:
        table=report("results/{study}/diagnostics.md", "../report/diagnostics.rst", category="{study}"),
        latex="results/{study}/diagnostics.tex",
        png=report("results/{study}/diagnostics.png", "../report/diagnostics.rst", category="{study}"),
        pdf="results/{study}/diagnostics.pdf",
    log:
        "logs/diagnostics_report/{study}.log",
    wildcard_constraints:
        study=studies_of("diagnostics"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        titles=lambda w: plan.titles(w.study),
        code=plan.code("diagnostics_report"),
    script:
        "../../scripts/diagnostics_report.py"
