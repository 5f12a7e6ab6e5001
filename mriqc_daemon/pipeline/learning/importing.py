"""Brings in a baseline from another node, or from `train`."""

import time
from dataclasses import replace
from pathlib import Path

from mriqc_daemon.assessment.baseline import save_baseline
from mriqc_daemon.assessment.verdict import Assessor
from mriqc_daemon.pipeline.learning import plans
from mriqc_daemon.pipeline.learning.acceptance import Examiner
from mriqc_daemon.pipeline.learning.decisions import find_protocol, find_version
from mriqc_daemon.pipeline.learning.files import Folders
from mriqc_daemon.records.baseline import Scope, State, Version
from mriqc_daemon.store import audit, baselines, curation, references
from mriqc_daemon.store.directory import Store


def import_baseline(store: Store, assessor: Assessor, protocol_id: int, source: Path) -> Version:
    """It is tested on this site's references, if there are any, and waits for approval."""
    folders = Folders(store.root)
    with store.read() as db:
        kept = references.usable(db, find_protocol(db, protocol_id).id)
        earlier = [each for each in baselines.of_protocol(db, protocol_id) if each.live_at]
    baseline = assessor.load_baseline(source)
    strangers = [replace(each, held_out=True) for each in kept]
    outcome = Examiner(assessor, folders, strangers).examine(baseline, earlier) if kept else None
    with store.write() as db:
        baselines.retire(db, find_protocol(db, protocol_id).id, State.CANDIDATE)
        version = baselines.add(db, protocol_id, State.CANDIDATE, time.time())
        acceptance, roles = (outcome.acceptance, outcome.roles) if outcome else (None, {})
        baselines.describe(db, version.id, baseline.label, acceptance, roles)
        scope = plans.scope_of(kept) if kept else Scope()
        anchors = curation.anchor_ids(db, protocol_id)
        baselines.set_scope(db, version.id, replace(scope, anchors=anchors))
        deed = "Imported a baseline", f"protocol {protocol_id}, version {version.number}"
        audit.add(db, audit.Entry(time.time(), "", "command line", *deed))
        save_baseline(baseline, folders.baseline(version.id))
        return find_version(db, protocol_id, version.number)
