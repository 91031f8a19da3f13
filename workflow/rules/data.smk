rule fetch:
    """Download or read a data set, check it, and store it as arrays. No other rule uses the network."""
    input:
        lambda w: ancient(list(plan.data_files(w.dataset).values())),  # their content counts, not their date
    output:
        data="results/data/{dataset}.npz",
        origin="results/data/{dataset}.json",
    log:
        "logs/fetch/{dataset}.log",
    priority: 1
    localrule: True  # a cluster's compute nodes often have no network
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda w: data_memory_mb(config, w.dataset),
    params:
        entry=lambda w: plan.entry(w.dataset),
        content=lambda w: {key: content_digest(file) for key, file in plan.data_files(w.dataset).items()},
        code=plan.code("fetch"),
        server=untracked(config["openml_server"]),
        timeout=untracked(config["download_timeout"]),
    script:
        "../../scripts/fetch.py"


rule split:
    """Draw the rows of one repeat's source, targets and auxiliary sample."""
    input:
        data=rules.fetch.output.data,
    output:
        split="results/{study}/split/{dataset}/{repeat}-{split}.npz",
    log:
        "logs/split/{study}/{dataset}/{repeat}-{split}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    params:
        settings=lambda w: plan.split_settings(w),
        code=plan.code("split"),
    script:
        "../../scripts/split.py"


rule shift:
    """Draw a split again at each other strength of shift."""
    input:
        data=rules.fetch.output.data,
        split=lambda w: plan.at_home(rules.split.output.split, w),
    output:
        split="results/{study}/split/{dataset}/{repeat}-{split}/shifts.npz",
    log:
        "logs/shift/{study}/{dataset}/{repeat}-{split}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    params:
        sweeps=lambda w: plan.sweeps(w, "shift"),
        seed=config["protocol"]["seed"],
        clip=lambda w: study(w).kind.name == "paper",
        code=plan.code("shift"),
    script:
        "../../scripts/shift.py"
