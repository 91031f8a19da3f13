# fetch -> split -> fit -> weigh -> score -> aggregate -> table, figures, provenance
#
# results/data/{dataset}.npz                                  shared by all studies
# results/{study}/{stage}/{dataset}/{repeat}-{split}.*        one job; split is skewed or balanced
# results/{study}/runs.csv, accuracy.*, sample_size.*, ...    what people read
# logs/{rule}/...

from snakemake.utils import min_version

min_version("9.20")


include: "workflow/rules/common.smk"


rule all:
    default_target: True
    input:
        outputs(config["study"]),


for name in plan.studies:

    rule:
        name:
            name
        input:
            outputs(name),


include: "workflow/rules/data.smk"
include: "workflow/rules/model.smk"
include: "workflow/rules/summary.smk"
include: "workflow/rules/comparison.smk"
include: "workflow/rules/diagnostics.smk"
include: "workflow/rules/theory.smk"
include: "workflow/rules/benchmark.smk"
