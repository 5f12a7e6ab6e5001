-- Times are seconds since the epoch.

CREATE TABLE scanners (
    id INTEGER PRIMARY KEY,
    manufacturer TEXT NOT NULL,
    model TEXT NOT NULL,
    serial_number TEXT NOT NULL,
    station_name TEXT NOT NULL,
    last_image_at REAL NOT NULL
) STRICT;

CREATE TABLE series (
    -- Never reused, so that work in hand cannot land on another series after an erasure.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL UNIQUE,
    number TEXT NOT NULL,
    description TEXT NOT NULL,
    source TEXT NOT NULL,
    origin TEXT NOT NULL,
    patient_name TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    patient_issuer TEXT NOT NULL,
    birth_date TEXT NOT NULL,
    study_uid TEXT NOT NULL,
    accession_number TEXT NOT NULL,
    study_description TEXT NOT NULL,
    study_date TEXT NOT NULL,
    corrections INTEGER NOT NULL DEFAULT 0,
    scanner_id INTEGER NOT NULL REFERENCES scanners,
    instances INTEGER NOT NULL DEFAULT 0,
    first_image_at REAL NOT NULL,
    last_image_at REAL NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0,
    -- The scoring queue: when the series is next to be judged, or NULL if it is up to date.
    due_at REAL,
    -- A series that is slow to judge is not judged again at every pause.
    rest_until REAL NOT NULL DEFAULT 0,
    crashes INTEGER NOT NULL DEFAULT 0,
    quiet INTEGER NOT NULL DEFAULT 0,
    -- The verdict left out what only a whole series can tell, so it cannot become final as it is.
    withheld INTEGER NOT NULL DEFAULT 0,
    final INTEGER NOT NULL DEFAULT 0,
    final_status TEXT,
    report_due INTEGER NOT NULL DEFAULT 0,
    -- What a person made of it, for the report.
    review TEXT,
    purged INTEGER NOT NULL DEFAULT 0,
    anonymous INTEGER NOT NULL DEFAULT 0,
    status TEXT,
    reason TEXT,
    finding TEXT,
    incomplete INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX series_due ON series (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX series_next ON series (origin = 'backfill', due_at) WHERE due_at IS NOT NULL;
CREATE INDEX series_open ON series (id) WHERE NOT final;
CREATE INDEX series_report_due ON series (id) WHERE report_due;
CREATE INDEX series_with_images ON series (id) WHERE NOT purged;
CREATE INDEX series_with_identifiers ON series (first_image_at) WHERE NOT anonymous;
CREATE INDEX series_patient ON series (patient_id);
CREATE INDEX series_study ON series (study_uid);

CREATE TABLE instances (
    series_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    uid TEXT NOT NULL,
    sop_class_uid TEXT NOT NULL,
    -- The series' revision when this copy came: the highest is the newest.
    revision INTEGER NOT NULL,
    PRIMARY KEY (series_id, uid)
) STRICT, WITHOUT ROWID;

CREATE TABLE judgements (
    series_id INTEGER PRIMARY KEY REFERENCES series ON DELETE CASCADE,
    judged_at REAL NOT NULL,
    acquisition TEXT NOT NULL,
    -- A JSON list of remarks that are no part of the verdict.
    notes TEXT NOT NULL,
    -- The patient and study attributes that reports copy, so that they outlive the images.
    report_header BLOB,
    verdict TEXT NOT NULL
) STRICT;

CREATE TABLE reports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    series_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    number INTEGER NOT NULL,
    sop_instance_uid TEXT NOT NULL,
    series_instance_uid TEXT NOT NULL,
    study_uid TEXT NOT NULL,
    -- A digest of what it says: an equal one makes no new report.
    digest TEXT NOT NULL,
    created_at REAL NOT NULL,
    purged INTEGER NOT NULL DEFAULT 0,
    UNIQUE (series_id, number)
) STRICT;

CREATE INDEX reports_with_files ON reports (created_at) WHERE NOT purged;

CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    report_id INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
    destination TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    queued_at REAL NOT NULL,
    due_at REAL NOT NULL,
    -- Set before the first C-STORE: from then on the destination may hold the report.
    offered INTEGER NOT NULL DEFAULT 0,
    refusals INTEGER NOT NULL DEFAULT 0,
    problem TEXT
) STRICT;

CREATE INDEX deliveries_report ON deliveries (report_id);
CREATE INDEX deliveries_owed ON deliveries (destination, state, due_at)
    WHERE state IN ('queued', 'undeliverable');
