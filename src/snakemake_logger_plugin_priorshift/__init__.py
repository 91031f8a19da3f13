"""A quiet terminal for the study, chosen by profiles/default. Snakemake's account stays whole in .snakemake/log/."""

import logging
import sys
import time

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from priorshift._utils.terminal import say
from snakemake_logger_plugin_priorshift.time_left import TimeLeft, in_words

_STEPS, _PATIENCE = 10, 60  # progress is shown at each tenth, and after each minute


class LogHandler(LogHandlerBase):
    """The workflow marks one record as ``opening`` and one as ``closing``. Before the first, all is shown."""

    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        asked = self.common_settings
        self.stream = sys.stdout if asked.stdout else sys.stderr
        self.whole = asked.verbose or asked.printshellcmds or asked.show_failed_logs or asked.quiet
        self.opened = self.closed = False
        self.rules: set[str] = set()
        self.step = 0
        self.shown = time.time()
        self.counts: dict[str, int] = {}
        self.left = TimeLeft({}, [])

    def _follow(self, record: logging.LogRecord) -> None:
        facts = vars(record)
        event = getattr(record, "event", None)
        if event == LogEvent.RUN_INFO and "stats" in facts:
            self.counts = {rule: count for rule, count in facts["stats"].items() if rule != "total"}
        if "opening" in facts:
            self.opened = True
            self.left = TimeLeft(self.counts, facts["opening"])
        if event == LogEvent.JOB_INFO:
            self.left.start(facts["jobid"], facts["rule_name"], facts["output"], facts["threads"], record.created)
        if event in (LogEvent.JOB_FINISHED, LogEvent.JOB_ERROR):
            self.left.finish(facts.get("job_id", facts.get("jobid", -1)), record.created)
        self.closed |= "closing" in facts

    def _brief(self, record: logging.LogRecord) -> str | None:
        facts = vars(record)
        event = getattr(record, "event", None)
        if event == LogEvent.JOB_INFO and facts["output"] and facts["rule_name"] not in self.rules:
            self.rules.add(facts["rule_name"])
            return f"rule {facts['rule_name']}: started"
        if event == LogEvent.JOB_ERROR:
            return f"A job of {facts['rule_name']} failed; the cause follows at the end. Log: {', '.join(facts['log'])}"
        if event == LogEvent.PROGRESS:
            step = _STEPS * facts["done"] // facts["total"]
            if step > self.step or time.time() > self.shown + _PATIENCE:
                self.step = step
                self.shown = time.time()
                left = f", about {in_words(self.left.seconds(record.created))} left" if step < _STEPS else ""
                return self.format(record) + left
        said_at_the_end = event == LogEvent.GROUP_ERROR or "CalledProcessError" in str(record.msg)
        return self.format(record) if record.levelno >= logging.WARNING and not said_at_the_end else None

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record) if self.whole or not self.opened else None if self.closed else self._brief(record)
        if text and text != "None":
            say(*text.split("\n"), stream=self.stream)
        self._follow(record)
