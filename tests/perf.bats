#!/usr/bin/env bats
load common
load host

@test "samples make a flat profile and a flame graph" {
    run -0 trace2ev "$SEEDS/perf/stacks.txt" -o run.ev
    same "$output" ""
    same "$(evkern --kind sample run.ev | columns name,count,total_ns)" "\
main 1 4000000
clear_page 1 2000000
copy<(Kind)1>(char const*) 1 1000000"
    same "$(ev2flame run.ev | LC_ALL=C sort)" "\
[unknown];clear_page 2000000
main 4000000
main;[libjpeg.so.62];copy<(Kind)1>(char const*) 1000000"
}

@test "threads, modules and the wall clock" {
    same "$(trace2ev "$SEEDS/perf/stacks.txt" | evcat --json |
        jq -r '[.origin_ns, .start_ns, .pid, .tid, .args.cpu, .args.module] | join(" ")')" "\
1700000000001000000 0 41 41 1 /opt/my lib.so (deleted)
1700000000001000000 1000000 41 42 0 [kernel.kallsyms]
1700000000001000000 2000000 41 41 1 /usr/bin/python"
    contains "$(trace2ev "$SEEDS/perf/stacks.txt" | ev2chrome)" '"pt worker 2"'
}

@test "counts are not passed off as times, nor added to those of another event" {
    run -0 trace2ev "$SEEDS/perf/events.txt" -o run.ev
    contains "$output" "weighted by a count of cycles"
    contains "$output" "found 2 events of a second perf event"
    contains "$output" "perf lost 12 samples"
    same "$(evcat -q run.ev | columns kind,cat,name,dur_ns)" "\
sample cycles copy 300
sample cycles main 100
instant page-faults main 0
instant sched:sched_switch [unknown] 0"
    same "$(sed 's/page-faults/task-clock:u/' "$SEEDS/perf/events.txt" | events kind,cat | grep sample)" \
        "sample task-clock"
}

@test "however it is saved" {
    reads_however_saved "$SEEDS/perf/stacks.txt"
    reads_however_saved "$SEEDS/perf/events.txt"
}

@test "a cut file, whose last stack is not kept, and perf's own recording" {
    refuses_cut "$SEEDS/perf/stacks.txt" 14
    same "$(evcat -q cut.ev | columns dur_ns)" 1000000
    printf 'PERFILE2\x68\0\0\0' >perf.data
    run -1 trace2ev perf.data -o run.ev
    contains "$output" "perf's own recording; print the samples with: perf script"
}

@test "a real recording agrees with perf report, on the wall clock" {
    build_workload
    export HOME=$PWD
    before=$(date +%s)
    perf record -q -N -B -e cpu-clock:u -F 999 -g -k CLOCK_MONOTONIC ./workload 100 ||
        skip "perf cannot record here"
    perf script --header --ns -F +pid | trace2ev --strict -o run.ev
    same "$(evkern --kind sample --top 1 run.ev | columns name,count,total_ns)" \
        "$(perf report -q --stdio --no-children -g none -F sample,period,sym --sort sym |
            awk '$4 == "spin" { print $4, $1, $2 }')"
    contains "$(ev2flame run.ev)" ";main;spin "
    origin=$(evcat run.ev | columns origin_ns | sort -u)
    [ "${origin%?????????}" -ge "$before" ] && [ "${origin%?????????}" -le "$(date +%s)" ]
    for options in "" -G "-F +tod,+misc" "--show-task-events --show-mmap-events"; do
        # shellcheck disable=SC2086
        same "$(perf script $options | trace2ev --strict | evkern --kind sample)" "$(evkern --kind sample run.ev)"
    done
    perf report --stdio --header >report.txt
    run -1 trace2ev report.txt -o run.ev
    contains "$output" "perf report's summary"
}
