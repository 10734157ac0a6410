# Three open-source databases, read from their live sites:
#   foray run -f examples/databases.yaml
# Add --model to get checked, typed answers in place of excerpts.

goal: Choose a database to ship inside a desktop application

subjects:
  - {name: SQLite, site: sqlite.org}
  - {name: PostgreSQL, site: www.postgresql.org, aliases: [Postgres]}
  - {name: DuckDB, site: duckdb.org}

aspects:
  - Under which license is it released?
  - question: Does it run in-process, without a server?
    type: yes/no
  - question: Does it support full-text search?
    type: yes/no
  - question: Which operating systems does it run on?
    type: list
  - question: When was the latest version released?
    type: date

limits: {tool_calls: 400, time: 10m}
