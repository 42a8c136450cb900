#!/usr/bin/env bats
load common

two_ranks() {
    { kernel a 100 10 && kernel c 300 10; } | trace 0 >r0.json
    { launch 150 5 9 && kernel b 200 10 9; } | trace 1 >r1.json
    trace2ev r0.json -o r0.ev
    trace2ev r1.json -o r1.ev
}

kernels() {
    evcat | columns kind,name,start_ns,launch_ns | sed -n 's/^kernel //p' | xargs
}

@test "ranks interleave, from files or a pipe, and count from the earliest origin" {
    two_ranks
    evmerge r1.ev r0.ev -o merged.ev
    same "$(kernels <merged.ev)" 'a 0 b 100000 50000 c 200000'
    cat r1.ev r0.ev | evmerge | cmp - merged.ev
    evmerge merged.ev | cmp - merged.ev
}

@test "the clock's base counts" {
    kernel first 900 1 | trace 0 '"baseTimeNanoseconds": 1700000000000000000' >r0.json
    kernel second 100 1 | trace 1 '"baseTimeNanoseconds": 1700000000000800001' >r1.json
    same "$(trace2ev r1.json r0.json | evmerge | kernels)" 'first 0 second 1'
}

@test "at one start the longer event goes first, and then the earlier source" {
    kernel short 5 1 | trace 0 >r0.json
    kernel long 5 2 | trace 1 >r1.json
    kernel same 5 1 | trace 2 >r2.json
    same "$(trace2ev r2.json r0.json r1.json | evmerge | kernels)" 'long 0 same 0 short 0'
}

@test "--offset shifts a rank with its launches, even within a merged stream" {
    two_ranks
    same "$(evmerge r0.ev r1.ev --offset 1=0.15ms | kernels)" 'a 0 c 200000 b 250000 200000'
    same "$(evmerge r0.ev r1.ev --offset 1=-150us | kernels)" 'b 50000 0 a 100000 c 300000'
    same "$(evmerge r0.ev r1.ev --offset 0=1s,1=1s | kernels)" 'a 0 b 100000 50000 c 200000'
    same "$(evmerge r0.ev r1.ev | evmerge --offset 1=150us | kernels)" 'a 0 c 200000 b 250000 200000'
}

@test "--offset undoes a simulated skew" {
    simulate --ranks 3 --layers 2 true
    simulate --ranks 3 --layers 2 --skew 7ms skewed
    (cd true && trace2ev . | evmerge -o ../true.ev)
    (cd skewed && trace2ev . | evmerge --offset 1=-7ms --offset 2=-14ms | cmp - ../true.ev)
}

@test "a bad --offset is refused" {
    two_ranks
    for bad in 1 1=5 x=1ms -1=1ms 1=1ms,1=2ms; do
        run -2 evmerge r0.ev r1.ev --offset="$bad" -o out.ev
        contains "$output" "'$bad'"
    done
    run -1 evmerge r0.ev r1.ev --offset 7=1ms -o out.ev
    contains "$output" 'the input has no rank 7'
}

@test "sources far apart are merged with a warning, which an offset removes" {
    kernel a 0 10 | trace 0 >r0.json
    kernel b 3600000000 10 | trace 1 >r1.json
    trace2ev r0.json r1.json -o job.ev
    run -0 evmerge job.ev -o out.ev
    contains "$output" 'r1.json begins'
    contains "$output" 'after the last event of r0.json'
    same "$(kernels <out.ev)" 'a 0 b 3600000000000'
    run -0 evmerge job.ev --offset 1=-1h -o out.ev
    same "$output" ''
}

@test "two sources of one rank are both kept, with a warning" {
    two_ranks
    run -0 evmerge r0.ev r0.ev -o out.ev
    contains "$output" 'rank 0 is also the rank of r0.json'
    same "$(kernels <out.ev)" 'a 0 a 0 c 200000 c 200000'
}

@test "1,024 ranks merge under ulimit -n 64" {
    simulate --ranks 1024 --layers 1 --steps 1 job
    (ulimit -n 64 && trace2ev job | evmerge -o merged.ev)
    evcat merged.ev | columns start_ns,rank,class >rows
    sort --check --stable --numeric-sort --key 1,1 rows
    same "$(awk '$3 == "comm" { print $2 }' rows | sort -n)" "$(seq 0 1023)"
    mapfile -t files < <(yes "$DATA/format-1.0.ev" | head -n 1024)
    same "$(ulimit -n 64 && evmerge -q "${files[@]}" | evcat -q | wc -l)" $((1 + 1024 * 6))
}

# Each rank fills a table of 3 MiB. Only two fit in 16M at once, so six take three passes.
@test "--memory 16M gives the same bytes, through several passes" {
    for rank in 0 1 2 3 4 5; do
        awk -v form="$(kernel "k%d.$rank" %d %d)" 'BEGIN { for (i = 0; i < 16000; i++) printf form "\n", i, i / 3, i % 5 }' |
            trace $rank >"r$rank.json"
    done
    trace2ev r?.json -o job.ev
    evmerge job.ev --offset 4=2us -o roomy.ev
    command time -f %M -o peak evmerge job.ev --offset 4=2us --memory 16M -o tight.ev
    cmp roomy.ev tight.ev
    same "$(evcat tight.ev | columns name | sort -u | wc -l)" 96000
    [ -n "${SANITIZED:-}" ] || (($(<peak) <= 16 * 1024))

    TMPDIR=/nonexistent run -1 evmerge job.ev --memory 16M -o tight.ev
    contains "$output" /nonexistent
}
