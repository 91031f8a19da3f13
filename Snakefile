# fetch -> split -> fit -> draw -> weigh -> score -> aggregate -> summaries
#
# results/data/{dataset}.npz                                       shared by all studies
# results/{study}/{stage}/{dataset}/{repeat}-{split}.npz           one job; `fit` here is the paper's model
# results/{study}/fit/{dataset}/{repeat}-{split}/{model}.npz       any model
# results/{study}/{stage}/{dataset}/{repeat}-{split}/{methods}.*   the built-in methods, or one of a user's
# results/{study}/runs.csv, {page}.md, {figure}.png, ...           what people read
# logs/{rule}/...
#
# With `study=NAME`, a built-in target's {study} is NAME/{target}.

from snakemake.utils import min_version

min_version("9.20")


include: "workflow/rules/common.smk"


report: "workflow/report/opening.rst"


rule all:
    input:
        goals(config["study"]),


# A study that has a rule's name is built as the default target alone.
for name in plan.folders.keys() - {"all", "fit_model", "verdict", *(file.stem for file in ROOT.glob("scripts/*.py"))}:

    rule:
        name:
            name
        input:
            goals(plan.folders[name]),


include: "workflow/rules/data.smk"
include: "workflow/rules/model.smk"
include: "workflow/rules/summary.smk"
include: "workflow/rules/experiments.smk"
