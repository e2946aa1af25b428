CREATE TABLE standin_runs (
    id text PRIMARY KEY,
    serial bigint GENERATED ALWAYS AS IDENTITY,
    length bigint NOT NULL,
    summary text NOT NULL
);
CREATE TABLE standin_entries (
    run text NOT NULL REFERENCES standin_runs ON DELETE CASCADE,
    number bigint NOT NULL,
    entry text NOT NULL,
    PRIMARY KEY (run, number)
);
CREATE TABLE standin_shelves (
    shelf text NOT NULL,
    key text NOT NULL,
    stamp bigint GENERATED ALWAYS AS IDENTITY,
    text text NOT NULL,
    PRIMARY KEY (shelf, key)
);
