# The span and idle time of each device in a PyTorch trace, as evidle defines them.
[.traceEvents[] | select(.cat == "kernel" or .cat == "gpu_memcpy" or .cat == "gpu_memset")]
| group_by(.args.device)[]
| (.[0].ts | floor) as $base
| map(((.ts - $base) * 1000 | round) as $start | [$start, $start + (.dur * 1000 | round)])
| sort
| .[0][0] as $first
| reduce .[] as [$start, $stop] ({busy_until: $first, idle: 0};
    .idle += ([$start - .busy_until, 0] | max) | .busy_until = ([.busy_until, $stop] | max))
| "\(.busy_until - $first) \(.idle)"
