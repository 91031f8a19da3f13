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
        mem_mb=lambda w: 700 + table_bytes(config["data"][w.dataset]) // 80_000,
    params:
        entry=lambda w: plan.entry(w.dataset),
        content=lambda w: {key: content_digest(file) for key, file in plan.data_files(w.dataset).items()},
        code=code("fetch"),
        server=untracked(config["openml_server"]),
        timeout=untracked(config["download_timeout"]),
    script:
        "../../scripts/fetch.py"


rule split:
    """Draw the rows that each model trains on. A setting that only changes the targets refits none."""
    input:
        data=rules.fetch.output.data,
    output:
        splits="results/{study}/split/{dataset}/{repeat}-{split}.npz",
    log:
        "logs/split/{study}/{dataset}/{repeat}-{split}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    params:
        design=lambda w: study(w).kind.design,
        setups=untracked(lambda w: list(study(w).setups(job(w)))),
        settings=lambda w: study(w).split_settings(job(w)),
        shifts=lambda w: (
            describing.digests(study(w).own_shifts) if "shifts" in study(w).split_settings(job(w))[0] else {}
        ),
        code=code("split"),
    script:
        "../../scripts/split.py"


rule draw:
    """Draw the rows of each target, and reveal the labels that its methods may see."""
    input:
        data=rules.fetch.output.data,
    output:
        targets="results/{study}/draw/{dataset}/{repeat}-{split}.npz",
    log:
        "logs/draw/{study}/{dataset}/{repeat}-{split}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
    params:
        design=lambda w: study(w).kind.design,
        setups=lambda w: list(study(w).setups(job(w))),
        shifts=lambda w: describing.digests(study(w).own_shifts),
        code=code("draw"),
    script:
        "../../scripts/draw.py"
