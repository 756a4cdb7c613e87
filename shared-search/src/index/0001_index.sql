-- All of this follows from its source, and can be made again.

CREATE TABLE totals (
    only_row  INTEGER PRIMARY KEY CHECK (only_row = 1),
    -- How far it has followed its source, in the source's own words.
    mark      TEXT NOT NULL,
    documents INTEGER NOT NULL,
    length    INTEGER NOT NULL,
    -- Rises whenever vectors go, or come out of order, so that a process knows when those in its memory are stale.
    upheavals INTEGER NOT NULL
) STRICT;
INSERT INTO totals VALUES (1, '', 0, 0, 0);

-- A number is never used twice: an entry whose text changes gets a new one.
CREATE TABLE documents (
    doc    INTEGER PRIMARY KEY AUTOINCREMENT,
    id     BLOB NOT NULL UNIQUE,
    digest BLOB NOT NULL,
    -- How many of its terms are not stop words.
    length INTEGER NOT NULL,
    -- Each once, parted by spaces, to find its postings by.
    terms  TEXT NOT NULL
) STRICT;

CREATE TABLE postings (
    term  TEXT NOT NULL,
    -- No document in the block is earlier, and none in the term's earlier blocks is as late.
    start INTEGER NOT NULL,
    block BLOB NOT NULL,
    PRIMARY KEY (term, start)
) STRICT, WITHOUT ROWID;

CREATE TABLE models (
    model      INTEGER PRIMARY KEY,
    name       TEXT NOT NULL UNIQUE,
    -- 0 until its first vector.
    dimensions INTEGER NOT NULL,
    -- Every document up to this one has its vectors.
    done       INTEGER NOT NULL
) STRICT;

CREATE TABLE vectors (
    model  INTEGER NOT NULL,
    doc    INTEGER NOT NULL,
    -- As `pack` writes them.
    chunks BLOB NOT NULL,
    PRIMARY KEY (model, doc)
) STRICT;
