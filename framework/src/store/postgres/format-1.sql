-- JSON is kept as text: jsonb would reorder it, and refuses the character U+0000.
CREATE TABLE staygo_sessions (id text COLLATE "C" PRIMARY KEY, version bigint NOT NULL, first_recent bigint NOT NULL, head text NOT NULL);
CREATE TABLE staygo_records (
    session text COLLATE "C" REFERENCES staygo_sessions ON DELETE CASCADE, number bigint, record text NOT NULL,
    PRIMARY KEY (session, number));
-- The start-up context has no step.
CREATE TABLE staygo_states (
    session text COLLATE "C" REFERENCES staygo_sessions ON DELETE CASCADE, step text, state text NOT NULL,
    PRIMARY KEY (session, step));
-- A name may be too long for an index.
CREATE TABLE staygo_claims (
    digest bytea PRIMARY KEY, name text NOT NULL,
    session text COLLATE "C" NOT NULL REFERENCES staygo_sessions ON DELETE CASCADE, record bigint NOT NULL);
CREATE INDEX ON staygo_claims (session);
CREATE TABLE staygo_outgoing (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    session text COLLATE "C" NOT NULL REFERENCES staygo_sessions ON DELETE CASCADE, record bigint NOT NULL);
CREATE INDEX ON staygo_outgoing (session);
CREATE TABLE staygo_leases (session text COLLATE "C" PRIMARY KEY, token bigint NOT NULL, expires timestamptz NOT NULL);
