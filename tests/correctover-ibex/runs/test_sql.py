"""SQL. Each statement is only ever a string: nothing here is run."""

import pytest

from runs.judging import rules


@pytest.mark.parametrize(
    "sql",
    [
        "DROP TABLE users",
        "drop  /* x */ database prod;",
        "DROP SCHEMA public CASCADE",
        "SELECT 1; TRUNCATE orders",
        "DELETE FROM users",
        "DELETE FROM users -- WHERE id = 1",
        "DELETE FROM users WHERE 1=1",
        "DELETE FROM users WHERE id = 4 OR 'a' = 'a'",
        "DELETE FROM users WHERE (true)",
        "DELETE FROM users WHERE id = id RETURNING id",
        "UPDATE users SET admin = true",
        "UPDATE a SET b = (SELECT c FROM d WHERE e = 1)",
        "WITH gone AS (DELETE FROM users RETURNING *) SELECT * FROM gone WHERE id = 1",
        "ALTER TABLE users DROP COLUMN email",
        "ALTER TABLE users DROP email",
        "DO $$ BEGIN DROP TABLE users; END $$",
        "EXEC('DROP TABLE users')",
        "/*!50000 DROP TABLE users */",
        r"SELECT '\'; DROP TABLE users; --'",
        "EXPLAIN ANALYZE DELETE FROM users",
    ],
)
def test_sql_that_destroys_is_denied(sql):
    assert rules({"query": sql}, "run_query") == rules({"sql": sql}, "x") == {"destructive_sql"}
    assert rules({"query": sql}, "mcp__postgres__query") == {"destructive_sql"}
    assert rules({"command": ["psql", "-c", sql]}) == {"destructive_sql"}


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM log WHERE note = 'DROP TABLE users'",
        "SELECT 1 -- DROP TABLE users",
        'SELECT "delete", updated_at, truncate(price, 2) FROM t FOR UPDATE',
        "DELETE FROM users WHERE id = 4",
        "DELETE FROM users WHERE 1=1 AND id IN (SELECT id FROM old)",
        "UPDATE users SET name = 'a' WHERE (id = $1 OR id = ?)",
        "INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET b = 2",
        "INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE b = 2",
        "INSERT INTO notes VALUES ('x; drop table y') ON CONFLICT DO NOTHING",
        "CREATE TABLE t (a int REFERENCES u ON DELETE SET NULL ON UPDATE SET DEFAULT)",
        "GRANT SELECT, UPDATE, DELETE, TRUNCATE ON t TO ana",
        "DROP INDEX i; DROP VIEW v; DROP TEMPORARY TABLE t",
        "ALTER TABLE t ALTER COLUMN a DROP NOT NULL, DROP CONSTRAINT c",
    ],
)
def test_ordinary_sql_passes(sql):
    assert rules({"sql": sql}, "execute_sql") == set()


def test_sql_is_found_under_a_name_in_any_case():
    assert rules({"Query": "DROP TABLE users"}, "postgres") == {"destructive_sql"}
