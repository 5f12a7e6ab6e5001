-- One coil of one scanner, on patients or on a phantom.
CREATE TABLE tracks (
    id INTEGER PRIMARY KEY,
    scanner_id INTEGER NOT NULL REFERENCES scanners,
    coil TEXT NOT NULL,
    subject TEXT NOT NULL,
    reference_from REAL NOT NULL DEFAULT 0,
    -- Its drifts are behind its observations.
    stale INTEGER NOT NULL DEFAULT 1,
    UNIQUE (scanner_id, coil, subject)
) STRICT;

-- The few numbers of each scored series that charts need, without its whole verdict.
CREATE TABLE observations (
    series_id INTEGER PRIMARY KEY REFERENCES series ON DELETE CASCADE,
    track_id INTEGER NOT NULL REFERENCES tracks,
    acquired_at REAL NOT NULL,
    exam TEXT NOT NULL,
    recipe TEXT NOT NULL,
    baseline TEXT NOT NULL,
    software TEXT NOT NULL,
    patient_at_fault INTEGER NOT NULL,
    backfilled INTEGER NOT NULL,
    snr REAL,
    ghosting REAL,
    artefact REAL,
    tfc REAL,
    icocc REAL
) STRICT;

CREATE INDEX observations_in_time ON observations (track_id, acquired_at);
CREATE INDEX observations_alike ON observations (track_id, recipe, acquired_at);

-- The series whose final verdict has yet to be observed.
CREATE TABLE unobserved (
    series_id INTEGER PRIMARY KEY REFERENCES series ON DELETE CASCADE
) STRICT;

CREATE TRIGGER series_finalised AFTER UPDATE OF final_status ON series BEGIN
    INSERT OR IGNORE INTO unobserved VALUES (NEW.id);
END;

CREATE TABLE drifts (
    track_id INTEGER NOT NULL REFERENCES tracks,
    measure TEXT NOT NULL,
    evidence REAL NOT NULL,
    alert INTEGER NOT NULL,
    since REAL,
    exams INTEGER NOT NULL,
    change REAL NOT NULL,
    PRIMARY KEY (track_id, measure)
) STRICT;

CREATE TABLE deviations (
    series_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    acquired_at REAL NOT NULL,
    parameter TEXT NOT NULL,
    value TEXT NOT NULL,
    usual TEXT NOT NULL,
    PRIMARY KEY (series_id, parameter)
) STRICT;

CREATE INDEX deviations_in_time ON deviations (acquired_at);
CREATE INDEX protocol_series_in_time ON protocol_series (protocol_id, taken_at);

-- What `backfill` brought. A phantom among these has the origin of a phantom.
CREATE TABLE backfilled (
    series_id INTEGER PRIMARY KEY REFERENCES series ON DELETE CASCADE
) STRICT;

-- The days that `backfill` has finished, which it never asks for again.
CREATE TABLE backfilled_days (
    pacs TEXT NOT NULL,
    day TEXT NOT NULL,
    PRIMARY KEY (pacs, day)
) STRICT;

CREATE INDEX answers_confirming_repeats ON answers (series_id)
    WHERE standing AND choice IN ('repeated', 'bad');
