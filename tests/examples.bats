#!/usr/bin/env bats
load common

# collectives FILE: the start and end of each collective kernel, in nanoseconds.
collectives() {
    jq -r '.traceEvents[] | select(.cat == "kernel" and .args["Collective name"])
           | (.ts * 1000 | round) as $start | "\($start) \($start + (.dur * 1000 | round))"' "$1"
}

ends() {
    collectives "$1" | cut -d ' ' -f 2
}

@test "the simulator reproduces the example job" {
    run -0 simulate --ranks 4 --steps 3 --layers 3 --slow-rank 2 job
    diff -r job "$ROOT/examples/job"
    simulate --ranks 4 --steps 3 --layers 3 --slow-rank 2 --only 3 | cmp - job/rank3.json
    simulate --ranks 4 --steps 3 --layers 3 --slow-rank 2 --only 3 --seed 1 -o other.json
    run -1 cmp -s other.json job/rank3.json
}

@test "simulated collectives end together, and the slow rank joins the first one last" {
    cd "$ROOT/examples/job"
    same "$(ends rank2.json | wc -l)" 9
    read -r slow_start _ < <(collectives rank2.json)
    for rank in 0 1 3; do
        same "$(ends rank$rank.json)" "$(ends rank2.json)"
        read -r start _ < <(collectives rank$rank.json)
        ((slow_start - start > 2000000))
    done
}

@test "the simulator skews clocks and starts a rank late" {
    simulate --ranks 3 --layers 2 --steps 4 --skew -5ms --late-rank 2 --late-by 3 job
    same "$(ends job/rank2.json)" "$(ends job/rank0.json | awk 'NR > 6 { printf "%.0f\n", $1 - 1e7 }')"
    same "$(grep -o 'ProfilerStep#[0-9]*' job/rank2.json)" 'ProfilerStep#4'
}

@test "the simulator writes about the size asked for" {
    bytes=$(simulate --only 0 --mb 20 | wc -c)
    ((bytes > 19000000 && bytes < 21000000))
}

@test "the demo finds the slow rank, and the example job draws no warning" {
    "$ROOT/examples/demo" >report 2>warnings
    contains "$(<report)" 'Rank 2 (device 2) is idle most'
    same "$(<warnings)" ''
}
