rule aggregate:
    """Gather all jobs into the tidy tables."""
    input:
        scores=score_files,
    output:
        runs="results/{study}/runs.csv",
        classes="results/{study}/classes.csv",
        failures="results/{study}/.failures.json",
    log:
        "logs/aggregate/{study}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        methods=lambda w: list(study(w).listed),
        code=code("aggregate"),
    script:
        "../../scripts/aggregate.py"


rule table:
    """Write one page of tables."""
    input:
        runs=rules.aggregate.output.runs,
        classes=rules.aggregate.output.classes,
        poster=ROOT / "workflow/poster.csv",
        published=ROOT / "workflow/published_mae.csv",
    output:
        markdown="results/{study}/{page}.md",
        html=report(
            "results/{study}/{page}.html",
            "../report/caption.rst",
            category="{study}",
            subcategory=lambda w: "Findings" if opens_report(w) else "Other",
        ),
        csv=report("results/{study}/{page}.csv", "../report/caption.rst", category="{study}"),
        latex="results/{study}/{page}.tex",
    log:
        "logs/table/{study}/{page}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        summary=lambda w: study(w).kind.pages[w.page],
        study=lambda w: describing.for_summaries(plan, study(w)),
        printed=lambda w: w.page == next(iter(study(w).kind.pages)),
        logs=untracked(lambda w: job_logs(w) if opens_report(w) else None),
        code=lambda w: summary_code("table", study(w).kind.pages[w.page]),
    script:
        "../../scripts/table.py"


use rule table as verdict with:
    wildcard_constraints:
        page="verdict",


rule figures:
    """Draw one figure."""
    input:
        runs=rules.aggregate.output.runs,
        classes=rules.aggregate.output.classes,
        published=ROOT / "workflow/published_mae.csv",
    output:
        png=report("results/{study}/{figure}.png", "../report/caption.rst", category="{study}"),
        pdf="results/{study}/{figure}.pdf",
    log:
        "logs/figures/{study}/{figure}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        summary=lambda w: study(w).kind.figures[w.figure],
        study=lambda w: describing.for_summaries(plan, study(w)),
        code=lambda w: summary_code("figures", study(w).kind.figures[w.figure]),
    script:
        "../../scripts/figures.py"


rule provenance:
    """Record the config, the data's origins and hashes, and the versions behind a study."""
    input:
        scores=score_files,
        origins=lambda w: [f"results/data/{name}.json" for name in study(w).datasets],
    output:
        provenance=report("results/{study}/provenance.json", "../report/caption.rst", category="{study}"),
    log:
        "logs/provenance/{study}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    params:
        study=lambda w: describing.for_provenance(plan, study(w)),
        summary=["The config, each data set's origin and hash, the versions of packages and the digests of the code."],
        code=code("provenance"),
    script:
        "../../scripts/provenance.py"


rule check:
    """Fail if one of a user's methods or metrics did, once the summaries have all the others."""
    input:
        failures=rules.aggregate.output.failures,
        summaries=summary_files,
    output:
        "results/{study}/.checked",
    log:
        "logs/check/{study}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    script:
        "../../scripts/check.py"
