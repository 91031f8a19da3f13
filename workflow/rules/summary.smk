rule aggregate:
    """Gather all jobs into the tidy tables."""
    input:
        results=lambda w: study(w).results(),
    output:
        runs="results/{study}/runs.csv",
        classes="results/{study}/classes.csv",
    log:
        "logs/aggregate/{study}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        datasets=lambda w: study(w).datasets,
        columns=lambda w: study(w).columns(),
        code=plan.code("aggregate"),
    script:
        "../../scripts/aggregate.py"


rule table:
    input:
        runs=rules.aggregate.output.runs,
        classes=rules.aggregate.output.classes,
        poster=ROOT / "workflow/poster.csv",
    output:
        html=report("results/{study}/accuracy.html", "../report/accuracy.rst", category="{study}"),
        markdown="results/{study}/accuracy.md",
        csv=report("results/{study}/accuracy.csv", "../report/accuracy.rst", category="{study}"),
        latex="results/{study}/accuracy.tex",
    log:
        "logs/table/{study}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    params:
        titles=lambda w: plan.titles(w.study),
        code=plan.code("table"),
    script:
        "../../scripts/table.py"


rule verdict:
    """Judge each of the poster's claims."""
    input:
        runs=rules.aggregate.output.runs,
        classes=rules.aggregate.output.classes,
        poster=ROOT / "workflow/poster.csv",
    output:
        html=report("results/{study}/verdict.html", "../report/verdict.rst", category="{study}"),
        markdown="results/{study}/verdict.md",
        csv="results/{study}/verdict.csv",
    log:
        "logs/verdict/{study}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    params:
        titles=lambda w: plan.titles(w.study, "dionis", "gas_sensor", "satimage"),
        code=plan.code("verdict"),
    script:
        "../../scripts/verdict.py"


rule figures:
    input:
        runs=rules.aggregate.output.runs,
        classes=rules.aggregate.output.classes,
    output:
        sample_size=report("results/{study}/sample_size.png", "../report/sample_size.rst", category="{study}"),
        class_mixes=report("results/{study}/class_mixes.png", "../report/class_mixes.rst", category="{study}"),
        weights=report("results/{study}/weights.png", "../report/weights.rst", category="{study}"),
        sample_size_pdf="results/{study}/sample_size.pdf",
        class_mixes_pdf="results/{study}/class_mixes.pdf",
        weights_pdf="results/{study}/weights.pdf",
    log:
        "logs/figures/{study}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        titles=lambda w: plan.titles(w.study),
        code=plan.code("figures"),
    script:
        "../../scripts/figures.py"


rule provenance:
    """Record the config, the data's origins and hashes, and the versions behind a study."""
    input:
        results=lambda w: study(w).results(),
        origins=lambda w: expand(rules.fetch.output.origin, dataset=study(w).datasets),
    output:
        provenance=report("results/{study}/provenance.json", "../report/provenance.rst", category="{study}"),
    log:
        "logs/provenance/{study}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    params:
        settings=lambda w: plan.settings(w.study),
        plugins=lambda w: study(w).plugins(),
        stages=lambda w: plan.study_code(w.study),
        code=plan.code("provenance"),
    script:
        "../../scripts/provenance.py"


rule check:
    """Fail if one of a user's methods or metrics did, once the summaries have all the others."""
    input:
        results=lambda w: study(w).results(),
        summaries=lambda w: study(w).outputs(),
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
    params:
        code=plan.code("check"),
    script:
        "../../scripts/check.py"
