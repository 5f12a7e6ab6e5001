CREATE TABLE accounts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    role TEXT NOT NULL,
    -- NULL until one is chosen, and for those who sign on through the proxy.
    password_hash TEXT,
    disabled INTEGER NOT NULL DEFAULT 0
) STRICT;

-- Logins, API tokens and links. Only a digest of each secret is kept.
CREATE TABLE passes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    digest TEXT NOT NULL UNIQUE,
    label TEXT NOT NULL,
    account_id INTEGER REFERENCES accounts,
    scanner_id INTEGER REFERENCES scanners,
    created_at REAL NOT NULL,
    used_at REAL NOT NULL
) STRICT;

CREATE TABLE cookie_key (key BLOB NOT NULL) STRICT;
INSERT INTO cookie_key VALUES (randomblob(32));

-- Who did what outlives an erasure; to whom does not.
CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    account TEXT NOT NULL,
    address TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT NOT NULL,
    series_id INTEGER REFERENCES series ON DELETE SET NULL
) STRICT;

CREATE INDEX audit_series ON audit (series_id) WHERE series_id IS NOT NULL;
CREATE INDEX audit_account ON audit (account COLLATE NOCASE);

CREATE TABLE answers (
    id INTEGER PRIMARY KEY,
    series_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    -- NULL withdraws the one before.
    choice TEXT,
    account TEXT NOT NULL,
    answered_at REAL NOT NULL,
    whole_exam INTEGER NOT NULL,
    note TEXT NOT NULL,
    -- The study and the verdict's findings as they were then.
    study_uid TEXT NOT NULL,
    findings TEXT NOT NULL,
    -- Neither corrected nor withdrawn.
    standing INTEGER NOT NULL
) STRICT;

CREATE INDEX answers_series ON answers (series_id);
CREATE INDEX answers_exam ON answers (study_uid) WHERE standing AND whole_exam;

-- One row for each series that has an answer: its own, or else one that covers its exam.
-- "Nothing wrong" lapses when later images bring other findings, or cannot be checked.
CREATE VIEW current_answers AS
SELECT series.id AS series_id, answers.series_id AS given_on, choice, account, answered_at,
    whole_exam, note,
    CASE
        WHEN choice = 'nothing_wrong' THEN 'nothing_wrong'
        WHEN answers.series_id = series.id OR series.status = 'flagged' THEN 'agreed'
    END AS review
FROM series CROSS JOIN answers ON answers.id = coalesce(
    (SELECT own.id FROM answers AS own WHERE own.series_id = series.id AND own.standing
        AND (own.choice != 'nothing_wrong' OR series.status = 'passed' OR own.findings =
            (SELECT json_extract(verdict, '$.findings') FROM judgements
                WHERE judgements.series_id = series.id))),
    (SELECT max(cover.id) FROM answers AS cover JOIN series AS sister ON sister.id = cover.series_id
        WHERE cover.standing AND cover.whole_exam AND cover.study_uid = series.study_uid
            AND cover.study_uid != '' AND sister.study_uid = cover.study_uid
            AND sister.patient_id = series.patient_id)
);

-- An answer may come before the verdict is final, or before the series has arrived at all.
CREATE TRIGGER review_when_final AFTER UPDATE OF final ON series WHEN NEW.final AND NOT OLD.final
BEGIN
    UPDATE series SET review = (SELECT review FROM current_answers WHERE series_id = NEW.id)
    WHERE id = NEW.id;
END;

CREATE TRIGGER forget_notes AFTER UPDATE OF anonymous ON series WHEN NEW.anonymous
BEGIN
    UPDATE answers SET note = '' WHERE series_id = NEW.id;
END;

CREATE TABLE repeats (
    series_id INTEGER PRIMARY KEY REFERENCES series ON DELETE CASCADE,
    -- The first acquisition, also for a third try.
    first_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE
) STRICT;

CREATE INDEX repeats_first ON repeats (first_id);

-- The worklist reads these alone until it knows which exams to show.
CREATE INDEX series_worklist ON series (
    first_image_at, id, scanner_id, status, origin, patient_name, patient_id, accession_number
) WHERE origin = 'live';
CREATE INDEX series_latest ON series (scanner_id, first_image_at) WHERE origin = 'live';

-- A report's picture for viewers that show no structured reports.
ALTER TABLE deliveries ADD COLUMN capture INTEGER NOT NULL DEFAULT 0;
