-- One session can lie in several homes. Each copy has its own marks of Hermes' totals.
CREATE TABLE copies (
    session INTEGER NOT NULL,
    home INTEGER NOT NULL,
    started_at REAL NOT NULL,  -- as Hermes has it; 0 where that is not known
    marks BLOB NOT NULL,
    earlier BLOB,
    shared BLOB,
    unsettled INTEGER NOT NULL DEFAULT 0,  -- the remainder must be worked out again
    surplus_tokens INTEGER NOT NULL DEFAULT 0,  -- recorded as booked, and not in Hermes' totals
    PRIMARY KEY (session, home, started_at)
) WITHOUT ROWID;
CREATE INDEX unsettled_copies ON copies (session) WHERE unsettled;
CREATE INDEX copies_with_surplus ON copies (home) WHERE surplus_tokens;
-- Ids with several rows in `sessions`, which may be one session.
CREATE TABLE repeated_ids (session_id TEXT PRIMARY KEY) WITHOUT ROWID;
ALTER TABLE sessions ADD COLUMN may_repeat INTEGER NOT NULL DEFAULT 0;  -- a call may come twice
ALTER TABLE homes ADD COLUMN machine TEXT NOT NULL DEFAULT '';  -- a remote's random id

-- Hermes' counts less the provider's, where they differ.
ALTER TABLE entries ADD COLUMN input_difference INTEGER NOT NULL DEFAULT 0;
ALTER TABLE entries ADD COLUMN cache_read_difference INTEGER NOT NULL DEFAULT 0;
ALTER TABLE entries ADD COLUMN cache_write_difference INTEGER NOT NULL DEFAULT 0;
ALTER TABLE entries ADD COLUMN output_difference INTEGER NOT NULL DEFAULT 0;
-- The provider's usage block, as the bridge copied it.
CREATE TABLE answers (entry INTEGER PRIMARY KEY, answer BLOB NOT NULL);

-- A review of format 1 does not say whether Hermes booked it: BOOKED becomes MAYBE_BOOKED.
UPDATE entries SET flags = flags - 8192 + 65536 WHERE purpose = 'background_review' AND flags & 8192;

-- Remainders that a label may have doubled are worked out again.
INSERT INTO copies (session, home, started_at, marks, unsettled)
SELECT session, home, 0, marks, unsettled OR instr(marks, CAST('voice_chat' AS BLOB)) OR (
    EXISTS (SELECT 1 FROM entries e WHERE e.session = marks.session AND e.flags & 128)
    AND EXISTS (SELECT 1 FROM entries e WHERE e.session = marks.session AND e.flags & 8192)
)
FROM marks JOIN sessions ON sessions.id = marks.session;
DROP TABLE marks;
INSERT INTO repeated_ids SELECT session_id FROM sessions GROUP BY session_id HAVING count(*) > 1;
INSERT INTO meta SELECT 'needs_repair', 1 WHERE EXISTS (SELECT 1 FROM entries);
