"""A remote worker. It keeps nothing but models, and those only in memory."""

import logging
import os
import socket
from dataclasses import replace

from mriqc_daemon.assessment.baseline import Baseline, parse_baseline
from mriqc_daemon.assessment.verdict import Assessor
from mriqc_daemon.config.worker import Broker
from mriqc_daemon.pipeline.remote.messages import TASK, Question, Reply, celery_app, decode, encode
from mriqc_daemon.pipeline.working import SERIES_AT_ONCE

log = logging.getLogger(__name__)

KEPT_BASELINES = 256


class Answerer:
    def __init__(self, assessor: Assessor) -> None:
        self._assessor = assessor
        self._baselines: dict[str | None, Baseline] = {}

    def answer(self, question: Question) -> Reply:
        no_opinion = Reply(self._assessor.model_version)
        if question.model_version != no_opinion.model_version:
            return no_opinion
        baseline = self._baseline(question)
        if question.baseline_version and baseline is None:
            return no_opinion
        panel = self._assessor.panel(baseline, question.anatomy, question.needs_baseline)
        panel = replace(panel, false_alarm_rate=question.false_alarm_rate)
        opinion = panel.judge(question.volume)
        log.info("Judged a volume of %s", "×".join(map(str, question.volume.voxels.shape)))
        return replace(no_opinion, opinion=opinion)

    def _baseline(self, question: Question) -> Baseline | None:
        if not question.baseline_files:
            return self._baselines.get(question.baseline_version)
        if len(self._baselines) >= KEPT_BASELINES:
            self._baselines.clear()
        baseline = parse_baseline(question.baseline_files, self._assessor.device)
        self._baselines[baseline.version] = baseline
        return baseline


def serve_questions(broker: Broker, device: str) -> None:
    """Until SIGTERM or Ctrl-C."""
    assessor = Assessor(device)
    answerer, app = Answerer(assessor), celery_app(broker)

    def judge(encoded: bytes) -> bytes:
        return encode(answerer.answer(decode(encoded, Question)))

    app.task(name=TASK)(judge)
    log.info("Models %s are ready on %s", assessor.model_version, assessor.device)
    # Threads, since they share the resident models and CUDA does not survive a fork.
    app.Worker(
        hostname=f"mriqc-{os.getpid()}@{socket.gethostname()}",
        pool="threads",
        concurrency=SERIES_AT_ONCE[assessor.device],
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        redirect_stdouts=False,
    ).start()
