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
CREATE TABLE standin_migrations (version integer PRIMARY KEY);
INSERT INTO standin_migrations VALUES (1);
INSERT INTO standin_runs (id, length, summary) VALUES ('a1', 19, '{"id":"a1","status":"paused","started":"2026-12-25T12:00:00.000Z","request":"Pay three"}');
INSERT INTO standin_entries VALUES ('a1', 0, '{"begin":{"standin_run":1,"time":"2026-12-25T12:00:00.000Z","owner":null,"request":"Pay three","source":"return [Date.now(), await api.balance(0), await api.pay(\"a\", 1), await api.pay(\"b\", 2).catch((it) => it.code), await api.pay(\"c\", 3)];","input_schema":null,"output_schema":null,"input":[],"seed":1,"timezone":null,"sources":["BankApi"],"undoes":null}}');
INSERT INTO standin_entries VALUES ('a1', 1, '{"plan":{"calls":[{"method":"pay","effect":"write","args":["a",1]}],"clock":[[1798200000000.0,1]],"logs":[]}}');
INSERT INTO standin_entries VALUES ('a1', 2, '{"plan_approved":{"by":"Ada","time":"2026-12-25T12:00:00.000Z"}}');
INSERT INTO standin_entries VALUES ('a1', 3, '{"step":{"now":[1798200000000.0,1]}}');
INSERT INTO standin_entries VALUES ('a1', 4, '{"step":{"call":{"id":1,"call":{"method":"balance","effect":"read","args":[0]}}}}');
INSERT INTO standin_entries VALUES ('a1', 5, '{"step":{"answer":{"id":1,"outcome":{"Ok":{"Value":5}},"at_once":false}}}');
INSERT INTO standin_entries VALUES ('a1', 6, '{"step":{"call":{"id":2,"call":{"method":"pay","effect":"write","args":["a",1]}}}}');
INSERT INTO standin_entries VALUES ('a1', 7, '{"approved":{"call":2,"by":"Ada","time":"2026-12-25T12:00:00.000Z","planned":0}}');
INSERT INTO standin_entries VALUES ('a1', 8, '{"intent":{"call":2,"time":"2026-12-25T12:00:00.000Z"}}');
INSERT INTO standin_entries VALUES ('a1', 9, '{"resolved":{"call":2,"applied":true,"result":41,"by":"Ada","time":"2026-12-25T12:00:00.000Z"}}');
INSERT INTO standin_entries VALUES ('a1', 10, '{"step":{"answer":{"id":2,"outcome":{"Ok":{"Value":41}},"at_once":false}}}');
INSERT INTO standin_entries VALUES ('a1', 11, '{"step":{"call":{"id":3,"call":{"method":"pay","effect":"write","args":["b",2]}}}}');
INSERT INTO standin_entries VALUES ('a1', 12, '{"paused":{"calls":[3],"logs":[],"time":"2026-12-25T12:00:00.000Z"}}');
INSERT INTO standin_entries VALUES ('a1', 13, '{"approved":{"call":3,"by":"Ada","time":"2026-12-25T12:00:00.000Z","planned":null}}');
INSERT INTO standin_entries VALUES ('a1', 14, '{"intent":{"call":3,"time":"2026-12-25T12:00:00.000Z"}}');
INSERT INTO standin_entries VALUES ('a1', 15, '{"settled":{"call":3,"outcome":{"Err":{"kind":"api","message":"no","code":"declined","status":null}}}}');
INSERT INTO standin_entries VALUES ('a1', 16, '{"step":{"answer":{"id":3,"outcome":{"Err":{"kind":"api","message":"no","code":"declined","status":null}},"at_once":false}}}');
INSERT INTO standin_entries VALUES ('a1', 17, '{"step":{"call":{"id":4,"call":{"method":"pay","effect":"write","args":["c",3]}}}}');
INSERT INTO standin_entries VALUES ('a1', 18, '{"paused":{"calls":[4],"logs":[],"time":"2026-12-25T12:00:00.000Z"}}');
INSERT INTO standin_shelves (shelf, key, text) VALUES ('functions', 'one', '"// standin script, format 1\n\nreturn 1;\n"');
