BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'mriqc','0001_series','2027-01-02 18:06:11.833556+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'mriqc','0002_review','2027-01-02 18:06:11.868318+00:00');
INSERT INTO "_sqlite_migrations" VALUES(3,'mriqc','0003_learning','2027-01-02 18:06:11.910806+00:00');
INSERT INTO "_sqlite_migrations" VALUES(4,'mriqc','0004_trends','2027-01-02 18:06:11.928949+00:00');
CREATE TABLE accounts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    role TEXT NOT NULL,
    -- NULL until one is chosen, and for those who sign on through the proxy.
    password_hash TEXT,
    disabled INTEGER NOT NULL DEFAULT 0
) STRICT;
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
CREATE TABLE anchors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    protocol_id INTEGER NOT NULL REFERENCES protocols ON DELETE CASCADE,
    signature TEXT NOT NULL
) STRICT;
INSERT INTO "anchors" VALUES(1,1,'{"kind":"Head axial 2D SE","reconstruction":"ORIGINAL M ND","settings":{"repetition_time":3000,"echo_time":110.0,"pixel_size":2.0,"field_of_view":256.0,"thickness":4.0},"variant":"9f84d2f1afa9","description":"Head axial 2D SE, TE 100 ms"}');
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
INSERT INTO "answers" VALUES(1,2,'repeated','sample',1.79891318982048916816e+09,0,'Sample note','2.25.90272341076507460835600772098020956609','[{"kind":"spike","stack":0,"volume":0,"slices":[0,1,2,3,4,5,6,7,8,9],"images":[{"sop_instance_uid":"2.25.222347263868175746187220061243970774238","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":1},{"sop_instance_uid":"2.25.285010840163153380026467099125028615329","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":2},{"sop_instance_uid":"2.25.262924384703317793731961602352994144172","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":3},{"sop_instance_uid":"2.25.195519592054319750866856657910555432069","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":4},{"sop_instance_uid":"2.25.190731174135604200953560153327797463662","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":5},{"sop_instance_uid":"2.25.20524128773921072489365495297034215280","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":6},{"sop_instance_uid":"2.25.14621251632449227831113161750087836221","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":7},{"sop_instance_uid":"2.25.331450518575266075513716962146539910806","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":8},{"sop_instance_uid":"2.25.90258516747568332894896098438722990159","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":9},{"sop_instance_uid":"2.25.169090781808221865040298693185446538513","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":10}]}]',1);
CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    account TEXT NOT NULL,
    address TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT NOT NULL,
    series_id INTEGER REFERENCES series ON DELETE SET NULL
) STRICT;
CREATE TABLE backfilled (
    series_id INTEGER PRIMARY KEY REFERENCES series ON DELETE CASCADE
) STRICT;
CREATE TABLE backfilled_days (
    pacs TEXT NOT NULL,
    day TEXT NOT NULL,
    PRIMARY KEY (pacs, day)
) STRICT;
CREATE TABLE baseline_references (
    baseline_id INTEGER NOT NULL REFERENCES baselines ON DELETE CASCADE,
    series_id INTEGER NOT NULL REFERENCES reference_series ON DELETE CASCADE,
    role TEXT NOT NULL,
    PRIMARY KEY (baseline_id, series_id)
) STRICT, WITHOUT ROWID;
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
CREATE TABLE cookie_key (key BLOB NOT NULL) STRICT;
INSERT INTO "cookie_key" VALUES(X'0000000000000000000000000000000000000000000000000000000000000000');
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
, capture INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO "deliveries" VALUES(1,2,'PACS','queued',1.79891318980870175362e+09,1.79891318980870175362e+09,0,0,NULL,0);
CREATE TABLE deviations (
    series_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    acquired_at REAL NOT NULL,
    parameter TEXT NOT NULL,
    value TEXT NOT NULL,
    usual TEXT NOT NULL,
    PRIMARY KEY (series_id, parameter)
) STRICT;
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
CREATE TABLE instances (
    series_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    uid TEXT NOT NULL,
    sop_class_uid TEXT NOT NULL,
    -- The series' revision when this copy came: the highest is the newest.
    revision INTEGER NOT NULL,
    PRIMARY KEY (series_id, uid)
) STRICT, WITHOUT ROWID;
INSERT INTO "instances" VALUES(1,'2.25.108082906723824984994821564804454900902','1.2.840.10008.5.1.4.1.1.4',5);
INSERT INTO "instances" VALUES(1,'2.25.190783031815647725388769003146183561013','1.2.840.10008.5.1.4.1.1.4',7);
INSERT INTO "instances" VALUES(1,'2.25.199369908115621055860172659513056618878','1.2.840.10008.5.1.4.1.1.4',1);
INSERT INTO "instances" VALUES(1,'2.25.227714464718430696065473995698887082006','1.2.840.10008.5.1.4.1.1.4',2);
INSERT INTO "instances" VALUES(1,'2.25.229402426245494957558982343015392645459','1.2.840.10008.5.1.4.1.1.4',3);
INSERT INTO "instances" VALUES(1,'2.25.268379031734428848044615309181925598755','1.2.840.10008.5.1.4.1.1.4',8);
INSERT INTO "instances" VALUES(1,'2.25.304376950482374697312976590306311358980','1.2.840.10008.5.1.4.1.1.4',6);
INSERT INTO "instances" VALUES(1,'2.25.306687926722878026617867957235401982874','1.2.840.10008.5.1.4.1.1.4',10);
INSERT INTO "instances" VALUES(1,'2.25.338534687173200134471546162685629865883','1.2.840.10008.5.1.4.1.1.4',4);
INSERT INTO "instances" VALUES(1,'2.25.87783412574286268350216295927424655779','1.2.840.10008.5.1.4.1.1.4',9);
INSERT INTO "instances" VALUES(2,'2.25.14621251632449227831113161750087836221','1.2.840.10008.5.1.4.1.1.4',7);
INSERT INTO "instances" VALUES(2,'2.25.169090781808221865040298693185446538513','1.2.840.10008.5.1.4.1.1.4',10);
INSERT INTO "instances" VALUES(2,'2.25.190731174135604200953560153327797463662','1.2.840.10008.5.1.4.1.1.4',5);
INSERT INTO "instances" VALUES(2,'2.25.195519592054319750866856657910555432069','1.2.840.10008.5.1.4.1.1.4',4);
INSERT INTO "instances" VALUES(2,'2.25.20524128773921072489365495297034215280','1.2.840.10008.5.1.4.1.1.4',6);
INSERT INTO "instances" VALUES(2,'2.25.222347263868175746187220061243970774238','1.2.840.10008.5.1.4.1.1.4',1);
INSERT INTO "instances" VALUES(2,'2.25.262924384703317793731961602352994144172','1.2.840.10008.5.1.4.1.1.4',3);
INSERT INTO "instances" VALUES(2,'2.25.285010840163153380026467099125028615329','1.2.840.10008.5.1.4.1.1.4',2);
INSERT INTO "instances" VALUES(2,'2.25.331450518575266075513716962146539910806','1.2.840.10008.5.1.4.1.1.4',8);
INSERT INTO "instances" VALUES(2,'2.25.90258516747568332894896098438722990159','1.2.840.10008.5.1.4.1.1.4',9);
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
INSERT INTO "judgements" VALUES(1,1.79891318621867179875e+09,'{"anatomy":"head","body_part":"BRAIN","laterality":"","protocol_name":"t2_tse","sequence":"SE","dimensions":"2D","reconstruction":"ORIGINAL M ND","fat_suppressed":false,"contrast_given":false,"dynamic":false,"repetition_time_ms":4000.0,"echo_time_ms":100.0,"inversion_time_ms":null,"flip_angle_deg":90.0,"echo_train_length":15,"averages":1.0,"pixel_bandwidth_hz":220.0,"matrix":null,"field_of_view_mm":[256.0,256.0],"slice_thickness_mm":4.0,"field_strength_t":3.0,"coil":"Head","software_version":"1.0","frame_of_reference_uid":"2.25.186437431545743517852220352973505012797","centre_lps_mm":[0.0,0.0,0.0],"acquired_at":"2027-01-02T18:06:24","duration_s":null}','[]',X'0800050043530A0049534F5F4952203139320800200044410800323032373031303208003000544D0600313830363234080050005348000008009000504E000010001000504E120053696D756C617465645E50617469656E7420100020004C4F080053494D30303031201000300044410800313937303031303110004000435302004F2020000D0055492C00322E32352E33313533333732303237383738393631393835393834303939313539373835303235393136383120000E0055492C00322E32352E3239363035333438343031333934343636393437333033343932373135323037333533363138002000100053480200312020001100495302003120','{"status":"passed","reason":null,"stacks":[{"rows":128,"cols":128,"slices":10,"volumes":1,"spacing_mm":[2.0,2.0,4.0],"plane":"axial"}],"findings":[],"volumes":[{"stack":0,"volume":0,"score":-1.884886001541131,"detectors":{"tfc":{"score":144.0,"threshold":165.26998338563274,"counted":false},"icocc":{"score":-73.22998103615186,"threshold":-98.25173465609214,"counted":false},"artefact":{"score":-1.884886001541131,"threshold":2.053748910631822,"counted":true}},"measurements":{"snr":29.426277940880354,"ghosting_ratio":0.010127631762576958,"sharpness":0.7960607079486607,"uniformity":0.39855568733426133},"slice_scores":[-1.884886001541131,-1.884886001541131,-1.884886001541131,-1.884886001541131,-1.884886001541131,-2.2623118013083072,-2.695077781869882,-2.121858422948831,-2.9140517065861964,-2.0151603966890903],"images":[{"sop_instance_uid":"2.25.199369908115621055860172659513056618878","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":1},{"sop_instance_uid":"2.25.227714464718430696065473995698887082006","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":2},{"sop_instance_uid":"2.25.229402426245494957558982343015392645459","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":3},{"sop_instance_uid":"2.25.338534687173200134471546162685629865883","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":4},{"sop_instance_uid":"2.25.108082906723824984994821564804454900902","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":5},{"sop_instance_uid":"2.25.304376950482374697312976590306311358980","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":6},{"sop_instance_uid":"2.25.190783031815647725388769003146183561013","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":7},{"sop_instance_uid":"2.25.268379031734428848044615309181925598755","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":8},{"sop_instance_uid":"2.25.87783412574286268350216295927424655779","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":9},{"sop_instance_uid":"2.25.306687926722878026617867957235401982874","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":10}]}],"threshold":2.053748910631822,"baseline":"shipped-brain 9835a974a221","model_version":"0.1.0+c453a1c8a1ac"}');
INSERT INTO "judgements" VALUES(2,1.79891318837290334698e+09,'{"anatomy":"head","body_part":"BRAIN","laterality":"","protocol_name":"t2_tse","sequence":"SE","dimensions":"2D","reconstruction":"ORIGINAL M ND","fat_suppressed":false,"contrast_given":false,"dynamic":false,"repetition_time_ms":4000.0,"echo_time_ms":100.0,"inversion_time_ms":null,"flip_angle_deg":90.0,"echo_train_length":15,"averages":1.0,"pixel_bandwidth_hz":220.0,"matrix":null,"field_of_view_mm":[256.0,256.0],"slice_thickness_mm":4.0,"field_strength_t":3.0,"coil":"Head","software_version":"1.0","frame_of_reference_uid":"2.25.302176638950748536417230919833646352915","centre_lps_mm":[0.0,0.0,0.0],"acquired_at":"2027-01-02T18:06:27","duration_s":null}','[]',X'0800050043530A0049534F5F4952203139320800200044410800323032373031303208003000544D0600313830363237080050005348000008009000504E000010001000504E120053696D756C617465645E50617469656E7420100020004C4F080053494D30303032201000300044410800313937303031303110004000435302004F2020000D0055492C00322E32352E39303237323334313037363530373436303833353630303737323039383032303935363630390020000E0055492C00322E32352E3330323039313738393234303939303535313133343835353433353432343337353535363935002000100053480200312020001100495302003120','{"status":"flagged","reason":null,"stacks":[{"rows":128,"cols":128,"slices":10,"volumes":1,"spacing_mm":[2.0,2.0,4.0],"plane":"axial"}],"findings":[{"kind":"spike","stack":0,"volume":0,"slices":[0,1,2,3,4,5,6,7,8,9],"images":[{"sop_instance_uid":"2.25.222347263868175746187220061243970774238","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":1},{"sop_instance_uid":"2.25.285010840163153380026467099125028615329","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":2},{"sop_instance_uid":"2.25.262924384703317793731961602352994144172","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":3},{"sop_instance_uid":"2.25.195519592054319750866856657910555432069","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":4},{"sop_instance_uid":"2.25.190731174135604200953560153327797463662","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":5},{"sop_instance_uid":"2.25.20524128773921072489365495297034215280","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":6},{"sop_instance_uid":"2.25.14621251632449227831113161750087836221","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":7},{"sop_instance_uid":"2.25.331450518575266075513716962146539910806","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":8},{"sop_instance_uid":"2.25.90258516747568332894896098438722990159","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":9},{"sop_instance_uid":"2.25.169090781808221865040298693185446538513","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":10}]}],"volumes":[{"stack":0,"volume":0,"score":7.58070308467357,"detectors":{"tfc":{"score":145.0,"threshold":165.26998338563274,"counted":false},"icocc":{"score":-66.21580545919186,"threshold":-98.25173465609214,"counted":false},"artefact":{"score":7.58070308467357,"threshold":2.053748910631822,"counted":true}},"measurements":{"snr":null,"ghosting_ratio":null,"sharpness":0.8045502067436264,"uniformity":0.43339495348174534},"slice_scores":[7.58070308467357,7.23233300944774,7.58070308467357,7.58070308467357,7.58070308467357,7.570951764788316,7.58070308467357,7.473954503740953,6.822203939165758,7.58070308467357],"images":[{"sop_instance_uid":"2.25.222347263868175746187220061243970774238","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":1},{"sop_instance_uid":"2.25.285010840163153380026467099125028615329","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":2},{"sop_instance_uid":"2.25.262924384703317793731961602352994144172","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":3},{"sop_instance_uid":"2.25.195519592054319750866856657910555432069","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":4},{"sop_instance_uid":"2.25.190731174135604200953560153327797463662","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":5},{"sop_instance_uid":"2.25.20524128773921072489365495297034215280","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":6},{"sop_instance_uid":"2.25.14621251632449227831113161750087836221","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":7},{"sop_instance_uid":"2.25.331450518575266075513716962146539910806","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":8},{"sop_instance_uid":"2.25.90258516747568332894896098438722990159","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":9},{"sop_instance_uid":"2.25.169090781808221865040298693185446538513","sop_class_uid":"1.2.840.10008.5.1.4.1.1.4","frame":null,"number":10}]}],"threshold":2.053748910631822,"baseline":"shipped-brain 9835a974a221","model_version":"0.1.0+c453a1c8a1ac"}');
CREATE TABLE learning (key BLOB NOT NULL, network TEXT NOT NULL) STRICT;
INSERT INTO "learning" VALUES(X'1F8AC8B5923F02E9B1C8648A16122C56A0A73DEEAB649827CF1787EA5885230F','c453a1c8a1ac');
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
INSERT INTO "protocol_series" VALUES(1,1,1,'9f84d2f1afa9',1798913184.0,NULL,1);
INSERT INTO "protocol_series" VALUES(2,1,1,'9f84d2f1afa9',1798913187.0,NULL,1);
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
INSERT INTO "protocols" VALUES(1,1,'Head axial 2D SE, TE 100 ms','',0,1,0.0,0,0);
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
INSERT INTO "reference_series" VALUES(1,1,'3608a6d9c501096c7d3ba2fc6e45c808','','2a90ccaaccf6e25e85824ccc25b1fc86',0,'c453a1c8a1ac','1.0',10,2.94262779408803538672e+01,263092,1.79891318727322435371e+09);
INSERT INTO "reference_series" VALUES(2,1,'ccea6786659f9d54eda1cb11903abd06','','758d0a474b5bb6ca5b04ed8f42b85e9e',0,'c453a1c8a1ac','1.0',10,NULL,263092,1.79891318967848277089e+09);
CREATE TABLE repeats (
    series_id INTEGER PRIMARY KEY REFERENCES series ON DELETE CASCADE,
    -- The first acquisition, also for a third try.
    first_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE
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
INSERT INTO "reports" VALUES(1,1,1,'2.25.255624598012831328488054170543453494702','2.25.304899834245380317626864826381501939629','2.25.315337202787896198598409915978502591681','67f6af0382ac98ea8fc68c3e2864e2261f88bef66e85c15a25e9e3937d7d8795',1.79891318714839792253e+09,0);
INSERT INTO "reports" VALUES(2,2,1,'2.25.118507939845760170579540787767098147559','2.25.91552317385673082804557462974748415671','2.25.90272341076507460835600772098020956609','0facecceb86a499667886f6dbfd39b3e45d45d069ae11c7967ef20ab894b36d8',1.79891318963618397717e+09,0);
CREATE TABLE scanners (
    id INTEGER PRIMARY KEY,
    manufacturer TEXT NOT NULL,
    model TEXT NOT NULL,
    serial_number TEXT NOT NULL,
    station_name TEXT NOT NULL,
    last_image_at REAL NOT NULL
) STRICT;
INSERT INTO "scanners" VALUES(1,'Simulated','Simulated MR','1','SIM1',1.79891318770558834077e+09);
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
INSERT INTO "series" VALUES(1,'2.25.29605348401394466947303492715207353618','1','t2_tse','SCANNER','live','Simulated^Patient','SIM0001','','19700101','2.25.315337202787896198598409915978502591681','','','20270102',0,1,10,1.79891318487817883494e+09,1.79891318513670754432e+09,10,NULL,0.0,0,1,0,1,'passed',0,NULL,0,0,'passed',NULL,NULL,0);
INSERT INTO "series" VALUES(2,'2.25.30209178924099055113485543542437555695','1','t2_tse','SCANNER','live','Simulated^Patient','SIM0002','','19700101','2.25.90272341076507460835600772098020956609','','','20270102',0,1,10,1.79891318747474312786e+09,1.79891318770558834077e+09,10,NULL,0.0,0,1,0,1,'flagged',0,'agreed',0,0,'flagged',NULL,'spike',0);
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
CREATE TABLE unobserved (
    series_id INTEGER PRIMARY KEY REFERENCES series ON DELETE CASCADE
) STRICT;
INSERT INTO "unobserved" VALUES(1);
INSERT INTO "unobserved" VALUES(2);
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX series_due ON series (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX series_next ON series (origin = 'backfill', due_at) WHERE due_at IS NOT NULL;
CREATE INDEX series_open ON series (id) WHERE NOT final;
CREATE INDEX series_report_due ON series (id) WHERE report_due;
CREATE INDEX series_with_images ON series (id) WHERE NOT purged;
CREATE INDEX series_with_identifiers ON series (first_image_at) WHERE NOT anonymous;
CREATE INDEX series_patient ON series (patient_id);
CREATE INDEX series_study ON series (study_uid);
CREATE INDEX reports_with_files ON reports (created_at) WHERE NOT purged;
CREATE INDEX deliveries_report ON deliveries (report_id);
CREATE INDEX deliveries_owed ON deliveries (destination, state, due_at)
    WHERE state IN ('queued', 'undeliverable');
CREATE INDEX audit_series ON audit (series_id) WHERE series_id IS NOT NULL;
CREATE INDEX audit_account ON audit (account COLLATE NOCASE);
CREATE INDEX answers_series ON answers (series_id);
CREATE INDEX answers_exam ON answers (study_uid) WHERE standing AND whole_exam;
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
CREATE TRIGGER review_when_final AFTER UPDATE OF final ON series WHEN NEW.final AND NOT OLD.final
BEGIN
    UPDATE series SET review = (SELECT review FROM current_answers WHERE series_id = NEW.id)
    WHERE id = NEW.id;
END;
CREATE TRIGGER forget_notes AFTER UPDATE OF anonymous ON series WHEN NEW.anonymous
BEGIN
    UPDATE answers SET note = '' WHERE series_id = NEW.id;
END;
CREATE INDEX repeats_first ON repeats (first_id);
CREATE INDEX series_worklist ON series (
    first_image_at, id, scanner_id, status, origin, patient_name, patient_id, accession_number
) WHERE origin = 'live';
CREATE INDEX series_latest ON series (scanner_id, first_image_at) WHERE origin = 'live';
CREATE INDEX anchors_protocol ON anchors (protocol_id);
CREATE INDEX baselines_protocol ON baselines (protocol_id);
CREATE UNIQUE INDEX baselines_live ON baselines (protocol_id) WHERE state = 'live';
CREATE INDEX protocol_series_protocol ON protocol_series (protocol_id, series_id);
CREATE INDEX protocol_series_anchor ON protocol_series (anchor_id, variant);
CREATE INDEX protocol_series_uncollected ON protocol_series (series_id) WHERE NOT collected;
CREATE INDEX reference_series_protocol ON reference_series (protocol_id);
CREATE INDEX reference_series_pseudonym ON reference_series (pseudonym);
CREATE INDEX baseline_references_series ON baseline_references (series_id);
CREATE INDEX observations_in_time ON observations (track_id, acquired_at);
CREATE INDEX observations_alike ON observations (track_id, recipe, acquired_at);
CREATE TRIGGER series_finalised AFTER UPDATE OF final_status ON series BEGIN
    INSERT OR IGNORE INTO unobserved VALUES (NEW.id);
END;
CREATE INDEX deviations_in_time ON deviations (acquired_at);
CREATE INDEX protocol_series_in_time ON protocol_series (protocol_id, taken_at);
CREATE INDEX answers_confirming_repeats ON answers (series_id)
    WHERE standing AND choice IN ('repeated', 'bad');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('passes',1);
INSERT INTO "sqlite_sequence" VALUES('series',2);
INSERT INTO "sqlite_sequence" VALUES('protocols',1);
INSERT INTO "sqlite_sequence" VALUES('anchors',1);
INSERT INTO "sqlite_sequence" VALUES('reports',2);
INSERT INTO "sqlite_sequence" VALUES('deliveries',1);
COMMIT;
