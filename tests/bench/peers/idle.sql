-- For DuckDB: the span and idle time of each device in *.json, as evidle defines them.
WITH events AS (
    SELECT filename, unnest(traceEvents, recursive := true)
    FROM read_json('*.json', filename = true, maximum_object_size = getvariable('largest'),
        columns = {traceEvents:
            'STRUCT(cat VARCHAR, ts DOUBLE, dur DOUBLE, args STRUCT(device VARCHAR))[]'})
), work AS (
    -- DuckDB parses numbers as doubles, and scaling a whole one would lose the last nanosecond.
    SELECT filename, device,
        floor(ts)::BIGINT * 1000 + round((ts - floor(ts)) * 1000)::BIGINT AS start_ns,
        start_ns + round(dur * 1000)::BIGINT AS end_ns
    FROM events
    WHERE cat IN ('kernel', 'gpu_memcpy', 'gpu_memset')
), gaps AS (
    SELECT *, start_ns - max(end_ns) OVER (PARTITION BY filename, device ORDER BY start_ns
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS gap_ns
    FROM work
)
SELECT max(end_ns) - min(start_ns), coalesce(sum(gap_ns) FILTER (gap_ns > 0), 0)
FROM gaps
GROUP BY filename, device;
