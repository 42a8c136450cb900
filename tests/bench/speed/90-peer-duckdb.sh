# shellcheck shell=bash
need duckdb
use job
# DuckDB sizes its buffers from the largest object that it is told to expect.
largest=$(stat -L -c %s ./*.json | sort -n | tail -n 1)
MEMORY=any timed 'peer: DuckDB, idle time' - "duckdb -bail -list -noheader -separator ' ' \
    -cmd 'SET VARIABLE largest = $((largest + 1024))' <\"\$BENCH/peers/idle.sql\""
agree_with_evidle
