# The summaries of the other kinds of study.


rule survey_report:
    input:
        runs=rules.aggregate.output.runs,
    output:
        table=report("results/{study}/survey.md", "../report/survey.rst", category="{study}"),
        latex="results/{study}/survey.tex",
        png=report("results/{study}/survey.png", "../report/survey.rst", category="{study}"),
        pdf="results/{study}/survey.pdf",
        datasets=report("results/{study}/datasets.md", "../report/survey.rst", category="{study}"),
    log:
        "logs/survey_report/{study}.log",
    wildcard_constraints:
        study=studies_of("survey"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        titles=lambda w: plan.titles(w.study),
        flagged=lambda w: plan.flagged(w.study),
        code=plan.code("survey_report"),
    script:
        "../../scripts/survey_report.py"


rule field_report:
    input:
        runs=rules.aggregate.output.runs,
        classes=rules.aggregate.output.classes,
    output:
        table=report("results/{study}/field.md", "../report/field.rst", category="{study}"),
        latex="results/{study}/field.tex",
        png=report("results/{study}/field.png", "../report/field.rst", category="{study}"),
        pdf="results/{study}/field.pdf",
    log:
        "logs/field_report/{study}.log",
    wildcard_constraints:
        study=studies_of("field"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        titles=lambda w: plan.titles(w.study),
        code=plan.code("field_report"),
    script:
        "../../scripts/field_report.py"


rule known_labels:
    """Reveal a few labels of each real group, for the study's first model."""
    input:
        data=rules.fetch.output.data,
        split=plan.split_file,
        fit=lambda w: plan.fit_files(w)[0],
    output:
        scores="results/{study}/known/{dataset}/{repeat}-{split}.json",
    log:
        "logs/known_labels/{study}/{dataset}/{repeat}-{split}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda w: memory_mb(config, w.dataset),
    params:
        sizes=lambda w: study(w).known,
        draws=lambda w: study(w).draws,
        seed=config["protocol"]["seed"],
        calibration=lambda w: study(w).calibration[0],
        code=plan.code("known_labels"),
    script:
        "../../scripts/known_labels.py"


rule labels_report:
    input:
        scores=lambda w: study(w).results("known"),
    output:
        runs="results/{study}/labels.csv",
        table=report("results/{study}/labels.md", "../report/labels.rst", category="{study}"),
        latex="results/{study}/labels.tex",
        png=report("results/{study}/labels.png", "../report/labels.rst", category="{study}"),
        pdf="results/{study}/labels.pdf",
    log:
        "logs/labels_report/{study}.log",
    wildcard_constraints:
        study=studies_of("field"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        titles=lambda w: plan.titles(w.study),
        code=plan.code("labels_report"),
    script:
        "../../scripts/labels_report.py"


rule quantification_report:
    input:
        runs=rules.aggregate.output.runs,
        published=ROOT / "workflow/published_mae.csv",
    output:
        table=report("results/{study}/quantification.md", "../report/quantification.rst", category="{study}"),
        latex="results/{study}/quantification.tex",
        png=report("results/{study}/quantification.png", "../report/quantification.rst", category="{study}"),
        pdf="results/{study}/quantification.pdf",
        mae="results/{study}/mae.csv",
    log:
        "logs/quantification_report/{study}.log",
    wildcard_constraints:
        study=studies_of("quantification"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        titles=lambda w: plan.titles(w.study),
        flagged=lambda w: plan.flagged(w.study),
        code=plan.code("quantification_report"),
    script:
        "../../scripts/quantification_report.py"


rule comparison_report:
    input:
        runs=rules.aggregate.output.runs,
    output:
        table=report("results/{study}/comparison.md", "../report/comparison.rst", category="{study}"),
        png=report("results/{study}/comparison.png", "../report/comparison.rst", category="{study}"),
        pdf="results/{study}/comparison.pdf",
    log:
        "logs/comparison_report/{study}.log",
    wildcard_constraints:
        study=studies_of("comparison"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        titles=lambda w: plan.titles(w.study),
        code=plan.code("comparison_report"),
    script:
        "../../scripts/comparison_report.py"
