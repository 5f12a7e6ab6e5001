"""An assessor that asks remote workers, and does the work itself whenever they do not answer."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from mriqc_daemon.assessment.baseline import Baseline, baseline_files
from mriqc_daemon.assessment.panel import Opinion, Panel
from mriqc_daemon.assessment.verdict import Assessor
from mriqc_daemon.config.worker import Broker
from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.pipeline.remote.messages import TASK, Question, Reply, celery_app, decode, encode
from mriqc_daemon.records.acquisition import Anatomy

log = logging.getLogger(__name__)

MAX_SENT_BYTES = 256 << 20
"""Redis takes at most 512 MB in a value, and Celery's encoding adds a third."""


@dataclass(frozen=True)
class RemotePanel(Panel):
    ask: Callable[[Volume], Opinion | None]

    def judge(self, volume: Volume) -> Opinion:
        return self.ask(volume) or super().judge(volume)


class RemoteAssessor(Assessor):
    def __init__(self, broker: Broker, device: str, false_alarm_rate: float) -> None:
        super().__init__(device, false_alarm_rate)
        self._app = celery_app(broker)
        self._timeout_s = broker.timeout_seconds
        self._failed_at: float | None = None

    def panel(self, baseline: Baseline | None, anatomy: Anatomy, needs_baseline: bool) -> Panel:
        local = super().panel(baseline, anatomy, needs_baseline)
        return RemotePanel(**vars(local), ask=partial(self._ask, baseline, anatomy, needs_baseline))

    def _ask(
        self, baseline: Baseline | None, anatomy: Anatomy, needs_baseline: bool, volume: Volume
    ) -> Opinion | None:
        if volume.voxels.nbytes > MAX_SENT_BYTES or not self._is_worth_asking():
            return None
        question = Question(
            Volume(volume.voxels, volume.affine),
            anatomy,
            needs_baseline,
            self.false_alarm_rate,
            self.model_version,
            baseline.version if baseline else None,
        )
        try:
            opinion = self._exchange(question)
            if opinion is None and baseline:
                opinion = self._exchange(replace(question, baseline_files=baseline_files(baseline)))
        except Exception as error:  # noqa: BLE001
            if self._failed_at is None:
                log.warning("Scoring on this machine until remote workers answer: %r", error)
            self._failed_at = time.monotonic()
            return None
        if self._failed_at is not None:
            log.info("Remote workers answer again")
        self._failed_at = None
        return opinion

    def _is_worth_asking(self) -> bool:
        """After a failure, no more images go to the broker until a worker is there to take them."""
        if self._failed_at is None:
            return True
        if time.monotonic() - self._failed_at < self._timeout_s:
            return False
        self._failed_at = time.monotonic()
        try:
            return bool(self._app.control.ping(timeout=0.5, limit=1))
        except Exception:  # noqa: BLE001
            return False

    def _exchange(self, question: Question) -> Opinion | None:
        result = self._app.send_task(
            TASK, [encode(question)], expires=self._timeout_s, argsrepr="(question,)"
        )
        reply = decode(result.get(self._timeout_s), Reply)
        result.forget()
        if reply.model_version != self.model_version:
            raise ValueError(f"a worker has {reply.model_version}, not {self.model_version}")
        return reply.opinion
