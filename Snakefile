# fetch -> split -> fit -> weigh -> score -> aggregate -> summaries
# A leaderboard has draw -> estimate in place of weigh -> score.
#
# results/data/{dataset}.npz                                    shared by all studies
# results/{study}/{stage}/{dataset}/{repeat}-{split}.*          one job; `fit` here is the paper's model
# results/{study}/fit/{dataset}/{repeat}-{split}/{model}.npz    any model
# results/{study}/estimate/{dataset}/{model}/{method}.json      one method of a leaderboard
# results/{study}/runs.csv, accuracy.*, sample_size.*, ...      what people read
# logs/{rule}/...
#
# With `study=NAME`, a built-in target's {study} is NAME/{target}.

from snakemake.utils import min_version

min_version("9.20")


include: "workflow/rules/common.smk"


report: "workflow/report/opening.rst"


rule all:
    input:
        plan.studies[config["study"]].goals(),


for name, folder in plan.targets.items():

    rule:
        name:
            name
        input:
            plan.studies[folder].goals(),


include: "workflow/rules/data.smk"
include: "workflow/rules/model.smk"
include: "workflow/rules/summary.smk"
include: "workflow/rules/leaderboard.smk"
include: "workflow/rules/evidence.smk"
include: "workflow/rules/diagnostics.smk"
include: "workflow/rules/theory.smk"
include: "workflow/rules/benchmark.smk"
