CREATE TABLE protocols (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scanner_id INTEGER NOT NULL REFERENCES scanners,
    -- Made from the settings. The name is the physicist's, and empty until there is one.
    description TEXT NOT NULL,
    name TEXT NOT NULL DEFAULT '',
    ignored INTEGER NOT NULL DEFAULT 0,
    -- A baseline is wanted, from series acquired since learn_since.
    learning INTEGER NOT NULL DEFAULT 1,
    learn_since REAL NOT NULL DEFAULT 0,
    -- Trainings in a row that gave nothing usable, and the newest series that the last one saw.
    setbacks INTEGER NOT NULL DEFAULT 0,
    tried_until INTEGER NOT NULL DEFAULT 0
) STRICT;

-- A series joins the protocol of the nearest anchor. Merging gives a protocol several.
CREATE TABLE anchors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    protocol_id INTEGER NOT NULL REFERENCES protocols ON DELETE CASCADE,
    signature TEXT NOT NULL
) STRICT;

CREATE INDEX anchors_protocol ON anchors (protocol_id);

CREATE TABLE baselines (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    protocol_id INTEGER NOT NULL REFERENCES protocols,
    number INTEGER NOT NULL,
    state TEXT NOT NULL,
    created_at REAL NOT NULL,
    -- How often its training began and was not stopped in good order.
    starts INTEGER NOT NULL DEFAULT 0,
    -- What verdicts call it.
    label TEXT NOT NULL DEFAULT '',
    -- JSON: the software and slice counts that it knows, and its acceptance report.
    scope TEXT NOT NULL DEFAULT '{}',
    acceptance TEXT,
    problem TEXT,
    -- Why it judges nothing although it is live.
    hold TEXT,
    -- Its flag rate is watched over the series after this one.
    watched_after INTEGER NOT NULL DEFAULT 0,
    live_at REAL,
    approved_by TEXT NOT NULL DEFAULT ''
) STRICT;

CREATE INDEX baselines_protocol ON baselines (protocol_id);
CREATE UNIQUE INDEX baselines_live ON baselines (protocol_id) WHERE state = 'live';

CREATE TABLE protocol_series (
    series_id INTEGER PRIMARY KEY REFERENCES series ON DELETE CASCADE,
    protocol_id INTEGER NOT NULL REFERENCES protocols,
    anchor_id INTEGER NOT NULL REFERENCES anchors,
    variant TEXT NOT NULL,
    -- When it was acquired, or else when it came.
    taken_at REAL NOT NULL,
    -- The site baseline that judged it.
    baseline_id INTEGER REFERENCES baselines,
    collected INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX protocol_series_protocol ON protocol_series (protocol_id, series_id);
CREATE INDEX protocol_series_anchor ON protocol_series (anchor_id, variant);
CREATE INDEX protocol_series_uncollected ON protocol_series (series_id) WHERE NOT collected;

-- The series whose reduced pixels are kept to learn from.
CREATE TABLE reference_series (
    series_id INTEGER PRIMARY KEY REFERENCES protocol_series ON DELETE CASCADE,
    protocol_id INTEGER NOT NULL REFERENCES protocols,
    -- Keyed digests of the patient's ID (or else the study), and of the ID with each of the others.
    pseudonym TEXT NOT NULL,
    issuer TEXT NOT NULL,
    born TEXT NOT NULL,
    -- Never trained on, and kept with some full-size slices to simulate faults in.
    held_out INTEGER NOT NULL,
    network TEXT NOT NULL,
    software TEXT NOT NULL,
    slices INTEGER NOT NULL,
    snr REAL,
    bytes INTEGER NOT NULL,
    collected_at REAL NOT NULL
) STRICT;

CREATE INDEX reference_series_protocol ON reference_series (protocol_id);
CREATE INDEX reference_series_pseudonym ON reference_series (pseudonym);

CREATE TABLE baseline_references (
    baseline_id INTEGER NOT NULL REFERENCES baselines ON DELETE CASCADE,
    series_id INTEGER NOT NULL REFERENCES reference_series ON DELETE CASCADE,
    role TEXT NOT NULL,
    PRIMARY KEY (baseline_id, series_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX baseline_references_series ON baseline_references (series_id);

-- One row: the key of the pseudonyms, and the artefact network that made the latest reference.
CREATE TABLE learning (key BLOB NOT NULL, network TEXT NOT NULL) STRICT;

INSERT INTO learning VALUES (randomblob(32), '');

-- The open ones, for the physicist. None says anything about a patient.
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    scanner_id INTEGER NOT NULL REFERENCES scanners,
    -- Tells one scanner's alerts of a kind apart: a coil, a protocol, a software version.
    subject TEXT NOT NULL,
    protocol_id INTEGER REFERENCES protocols ON DELETE CASCADE,
    message TEXT NOT NULL,
    -- When the trouble seems to have begun.
    since REAL NOT NULL,
    raised_at REAL NOT NULL,
    UNIQUE (kind, scanner_id, subject)
) STRICT;
