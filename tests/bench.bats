#!/usr/bin/env bats
# The benchmark's own workings. No time is judged here.
load common

@test "the extreme inputs have the answers that the scale cases expect" {
    for shape in names late-kernels reversed shuffled long-range threads; do
        same "$(extreme $shape 1000 | trace2ev | evidle | columns compute_ns,idle_ns)" '2000000 7992000'
    done
    same "$(extreme lost-kernels 1000 | trace2ev | evidle | columns compute_ns)" 2000
    same "$(extreme durations 1000 | evkern | columns total_ns,median_ns)" '500500 500.5'
}

@test "the benchmark picks cases, and shows those that it skips" {
    JOBS='' JOB=$ROOT/examples/job EVTOOLS_CORPUS=none CASES='^(sizes|grown-b200)$' \
        run -0 "$ROOT/tests/bench/run" speed
    contains "$output" 'skipped: no corpus'
    same "${lines[-1]}" '4 hold, 0 missed, 0 failed, 1 skipped'
}

@test "the benchmark fails when a command does" {
    mkdir job
    echo 'not a trace' >job/rank0.json
    JOB=job RUNS=1 CASES='^pipeline$' run -1 "$ROOT/tests/bench/run" speed
    same "${lines[-1]}" '0 hold, 0 missed, 1 failed, 0 skipped'
}
