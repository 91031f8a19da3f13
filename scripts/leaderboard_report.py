"""Rule leaderboard_report: runs.csv to the tables with their ranks and tests, and the figure."""

from typing import Any

from priorshift._utils.files import write_text
from priorshift.study.job import logged
from priorshift.study.leaderboard import figure, table
from priorshift.study.leaderboard.board import Board
from priorshift.study.methods import Method
from priorshift.study.metrics import Metric
from priorshift.study.summaries.pages import write_pages
from priorshift.study.summaries.style import save
from priorshift.study.tidy import read_records
from priorshift.tables.escape import csv_text

snakemake: Any

with logged(snakemake.log[0]):
    params = snakemake.params
    metrics, methods = {name: Metric(*own) for name, *own in params.metrics}, [Method(**own) for own in params.methods]
    board = Board(read_records(snakemake.input.runs), params.titles, metrics, params.against, methods)
    write_pages(table.tables(board, snakemake.wildcards.study), snakemake.output)
    cells = board.summary.astype(object).where(board.summary.notna(), None)
    write_text(snakemake.output.csv, csv_text([list(cells), *cells.to_numpy()]))
    save(figure.figure(board), snakemake.output)
