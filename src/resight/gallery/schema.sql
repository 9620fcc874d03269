-- Format 1. AUTOINCREMENT keeps ids from ever being reused. Wall-clock times are Unix seconds.
CREATE TABLE state (
    model TEXT NOT NULL,                     -- the id of the model that made every descriptor
    changes INTEGER NOT NULL DEFAULT 0,      -- goes up with every write that a search can see
    edition INTEGER NOT NULL DEFAULT 0,      -- goes up when descriptors are erased or replaced
    relabelled INTEGER NOT NULL DEFAULT 0,   -- goes up when a tracklet's camera or time is corrected
    scrubbed INTEGER NOT NULL DEFAULT 0      -- the last edition whose leftovers are gone from the disk
);
CREATE TABLE cameras (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    clock_shift REAL NOT NULL DEFAULT 0,     -- seconds added to the times that its files state
    mean BLOB,                               -- for calibration
    people REAL NOT NULL DEFAULT 0,
    tracklets INTEGER NOT NULL DEFAULT 0     -- without fixtures; kept by the triggers below
);
CREATE TABLE former_names (name TEXT PRIMARY KEY, camera_id INTEGER NOT NULL REFERENCES cameras);
CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL UNIQUE,             -- of the content
    kind TEXT NOT NULL CHECK (kind IN ('video', 'crops')),
    path TEXT NOT NULL,
    stamp TEXT NOT NULL,                     -- of sizes and modification times, which spares hashing again
    bytes INTEGER NOT NULL,                  -- by which a video that has grown is known again
    camera_id INTEGER NOT NULL REFERENCES cameras,
    started_at REAL,                         -- as the file states it, before the camera's shift
    utc_offset REAL,
    seconds REAL NOT NULL DEFAULT 0,         -- of video indexed so far
    resume TEXT,                             -- JSON: where to go on from
    status TEXT NOT NULL DEFAULT 'partial' CHECK (status IN ('partial', 'done', 'damaged', 'erased')),
    note TEXT
);
CREATE INDEX sources_by_path ON sources (path);
CREATE INDEX sources_by_camera ON sources (camera_id, kind, status);
CREATE INDEX sources_with_trouble ON sources (id) WHERE status != 'done' OR note IS NOT NULL;
CREATE TABLE source_files (digest TEXT NOT NULL, source_id INTEGER NOT NULL REFERENCES sources,
    PRIMARY KEY (digest, source_id)) WITHOUT ROWID;
CREATE TABLE unread (path TEXT PRIMARY KEY, problem TEXT NOT NULL);  -- files that indexing had to pass over
CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT);
CREATE TABLE tracklets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    camera_id INTEGER NOT NULL REFERENCES cameras,
    source_id INTEGER REFERENCES sources,
    key TEXT,
    frames INTEGER NOT NULL,
    start REAL,                              -- seconds into the video
    end REAL,
    started_at REAL,                         -- wall clock, after the camera's shift
    utc_offset REAL,
    indexed_at REAL NOT NULL,
    fixture INTEGER NOT NULL DEFAULT 0,
    flaws INTEGER NOT NULL DEFAULT 0,
    person_id INTEGER REFERENCES people,
    lot INTEGER AS (id * 40503 % 65521)      -- shuffles ids, to draw a sample that is stable as rows are added
);
CREATE INDEX tracklets_by_lot ON tracklets (camera_id, fixture, lot);
CREATE INDEX tracklets_by_source ON tracklets (source_id, end);
CREATE INDEX tracklets_by_time ON tracklets (started_at);
CREATE INDEX tracklets_by_person ON tracklets (person_id);
CREATE TRIGGER tracklet_added AFTER INSERT ON tracklets WHEN NOT new.fixture BEGIN
    UPDATE cameras SET tracklets = tracklets + 1 WHERE id = new.camera_id;
END;
CREATE TRIGGER tracklet_erased AFTER DELETE ON tracklets WHEN NOT old.fixture BEGIN
    UPDATE cameras SET tracklets = tracklets - 1 WHERE id = old.camera_id;
END;
CREATE TRIGGER tracklet_changed AFTER UPDATE OF camera_id, fixture, started_at ON tracklets BEGIN
    UPDATE cameras SET tracklets = tracklets - (NOT old.fixture) WHERE id = old.camera_id;
    UPDATE cameras SET tracklets = tracklets + (NOT new.fixture) WHERE id = new.camera_id;
    UPDATE state SET relabelled = relabelled + 1
    WHERE new.camera_id != old.camera_id OR new.started_at IS NOT old.started_at;
END;
CREATE TABLE descriptors (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,  -- new whenever the tracklet's descriptor is
    tracklet_id INTEGER NOT NULL UNIQUE REFERENCES tracklets ON DELETE CASCADE,
    vector BLOB NOT NULL                     -- raw, little-endian float32
);
CREATE TABLE crops (
    tracklet_id INTEGER NOT NULL REFERENCES tracklets ON DELETE CASCADE,
    position INTEGER NOT NULL,
    time REAL NOT NULL,
    merit REAL NOT NULL,
    jpeg BLOB NOT NULL,
    PRIMARY KEY (tracklet_id, position)
);
CREATE TABLE boxes (
    tracklet_id INTEGER PRIMARY KEY REFERENCES tracklets ON DELETE CASCADE,
    rows BLOB NOT NULL                       -- little-endian float64: frame, time, left, top, right, bottom
);
CREATE TABLE reviews (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    query_id INTEGER NOT NULL REFERENCES tracklets ON DELETE CASCADE,
    candidate_id INTEGER NOT NULL REFERENCES tracklets ON DELETE CASCADE,
    same INTEGER NOT NULL,
    at REAL NOT NULL
);
CREATE INDEX reviews_by_query ON reviews (query_id);
CREATE INDEX reviews_by_candidate ON reviews (candidate_id);
CREATE TABLE tombstones (source_id INTEGER NOT NULL REFERENCES sources, start REAL, end REAL, boxes BLOB);
CREATE INDEX tombstones_by_source ON tombstones (source_id, end);
CREATE TABLE audit (id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, action TEXT NOT NULL, detail TEXT NOT NULL);
