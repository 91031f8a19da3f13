rule draw:
    """Draw the targets of every repeat and shift from the pools. All models and methods get the same ones."""
    input:
        data=rules.fetch.output.data,
        splits=lambda w: each_repeat(rules.split.output.split, w),
    output:
        targets="results/{study}/draw/{dataset}.npz",
    log:
        "logs/draw/{study}/{dataset}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    params:
        settings=lambda w: plan.draw_settings(w),
        shifts=lambda w: study(w).shift_code(),
        code=plan.code("draw"),
    script:
        "../../scripts/draw.py"


rule estimate:
    """Run one method on each target under each calibration, and then score it."""
    input:
        data=rules.fetch.output.data,
        splits=lambda w: each_repeat(rules.split.output.split, w),
        fits=lambda w: [] if w.model == "stored" else each_repeat(rules.fit_model.output.fit, w),
        targets=rules.draw.output.targets,
    output:
        runs="results/{study}/estimate/{dataset}/{model}/{method}.json",
    log:
        "logs/estimate/{study}/{dataset}/{model}/{method}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda w: memory_mb(config, w.dataset),
    params:
        method=lambda w: study(w).method(w.method),
        calibrations=lambda w: study(w).calibration,
        metrics=lambda w: study(w).metric_code(),
        estimator=lambda w: study(w).estimator_code(w.method),
        code=plan.code("estimate"),
    script:
        "../../scripts/estimate.py"


rule leaderboard_report:
    input:
        runs=rules.aggregate.output.runs,
    output:
        table=report("results/{study}/leaderboard.md", "../report/leaderboard.rst", category="{study}"),
        latex="results/{study}/leaderboard.tex",
        csv=report("results/{study}/leaderboard.csv", "../report/leaderboard.rst", category="{study}"),
        png=report("results/{study}/leaderboard.png", "../report/leaderboard.rst", category="{study}"),
        pdf="results/{study}/leaderboard.pdf",
    log:
        "logs/leaderboard_report/{study}.log",
    wildcard_constraints:
        study=studies_of("leaderboard", "quantification"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        titles=lambda w: plan.titles(w.study),
        methods=lambda w: [vars(method) for method in study(w).methods],
        metrics=lambda w: study(w).shown_metrics(),
        against=lambda w: study(w).reference(),
        code=plan.code("leaderboard_report"),
    script:
        "../../scripts/leaderboard_report.py"
