#!/usr/bin/env bats
load common
load host

need_strace() {
    strace -o /dev/null true || skip "strace cannot trace here"
    build_workload
}

@test "calls are paired, and threads are put under their process" {
    same "$(events kind,name,start_ns,dur_ns,pid,tid <"$SEEDS/strace/threads.txt")" "\
os openat 0 10000 41 41
os clone3 100000 20000 41 41
os read 110000 700000 41 42
os clone 200000 30000 41 41
os write 300000 5000 43 43
instant exit_group 350000 0 43 43
instant SIGCHLD 400000 0 41 41
os read 900000 2000 41 42
os futex 1000000 500000 41 42
instant exit_group 1400000 0 41 41"
}

@test "arguments: bytes, errors, paths, and calls that never return" {
    same "$(trace2ev -q "$SEEDS/strace/threads.txt" | evcat -q --json | jq -c '.args | select(length > 0)')" \
        '{"error":"ENOENT"}
{"bytes":4096,"path":"/data/shard-0"}
{"bytes":1}
{"error":"ERESTARTSYS","path":"/data/shard-0"}
{"unfinished":true}'
}

@test "a terminal's copy: broken lines, ids that come and go, and midnight" {
    run -0 trace2ev "$SEEDS/strace/terminal.txt" -o run.ev
    same "$output" ""
    same "$(evcat run.ev | columns name,start_ns,dur_ns,pid,tid)" "\
write 0 10000 41 41
clone 500000 200000 41 41
read 600000 1000000 41 42
close 2000000 1000 41 41"
}

@test "further options, a namespace's pid, and an execve from a thread" {
    run -0 trace2ev "$SEEDS/strace/decorated.txt" -o run.ev
    same "$output" ""
    same "$(evcat run.ev | columns name,start_ns,dur_ns,pid,tid)" "\
getpid 0 250 7 41
execve 100000 100000 7 41"
}

@test "the files of -ff are one source, packed or not" {
    mkdir run
    grep '^41' "$SEEDS/strace/threads.txt" | cut -c 7- >run/out.41
    grep '^42' "$SEEDS/strace/threads.txt" | cut -c 7- | gzip >run/out.42.gz
    grep '^43' "$SEEDS/strace/threads.txt" | cut -c 7- >run/out.43
    expected=$(events name,start_ns,dur_ns,pid,tid <"$SEEDS/strace/threads.txt")
    same "$(trace2ev -q run | evcat -q | columns name,start_ns,dur_ns,pid,tid)" "$expected"
    same "$(trace2ev -q run/* | evcat -q | columns source | sort -u)" run/out
    truncate -s -5 run/out.43
    run -1 trace2ev run -o run.ev
    contains "$output" "run/out.43: line 3: the trace is cut short"
}

@test "a capture that fails leaves nothing behind for the next" {
    head -c 300 "$SEEDS/strace/threads.txt" >cut.txt
    run -1 trace2ev -j 1 --keep-going cut.txt "$SEEDS/strace/terminal.txt" -o run.ev
    same "$(evcat -q run.ev | columns name | xargs)" "write clone read close"
}

@test "however it is saved" {
    reads_however_saved "$SEEDS/strace/threads.txt"
    reads_however_saved "$SEEDS/strace/terminal.txt"
    same "$(head -c -1 "$SEEDS/strace/terminal.txt" | events name | xargs)" "write clone read close"
}

@test "cut, overlong and stray lines" {
    refuses_cut "$SEEDS/strace/threads.txt" 10
    { head -n 1 "$SEEDS/strace/threads.txt"; head -c 17000000 /dev/zero; } >long.txt
    run -1 trace2ev long.txt -o run.ev
    contains "$output" "line 2: the line is longer than 16 MiB"
    sed '5a epoch 1 done' "$SEEDS/strace/threads.txt" >stray.txt
    run -0 trace2ev stray.txt -o run.ev
    contains "$output" "set aside 1 event on lines that strace did not write, or not alone, the first at line 6"
    run -1 trace2ev --strict stray.txt -o run.ev
    sed '6s/$/ done/' "$SEEDS/strace/threads.txt" >spoilt.txt
    run -0 trace2ev spoilt.txt -o run.ev
    contains "$output" "set aside 1 event on lines that strace did not write, or not alone, the first at line 6"
    same "$(evcat -q run.ev | columns name | grep -c write)" 0
}

@test "a recording without times or durations says how to record" {
    need_strace
    for flags in -f -T -tT -rT -ttt; do
        strace "$flags" -o run.txt ./workload
        run -1 trace2ev run.txt -o run.ev
        contains "$output" "record with: strace -f -ttt -T"
    done
}

@test "a real recording agrees with strace's own summary" {
    need_strace
    strace -f -ttt -T -C -w -o run.txt ./workload
    trace2ev --strict run.txt | evkern --kind os --arg bytes >table.tsv
    same "$(columns name,count <table.tsv | sort)" \
        "$(awk '/^% time/ { on = 1 } on && $2 ~ /^[0-9]/ && $NF != "total" { print $NF, $4 }' run.txt | sort)"
    contains "$(columns name,count,sum_bytes <table.tsv)" "readv 3 3000"
    # Each line is cut to whole microseconds, and so is the summary.
    columns name,count,total_ns <table.tsv | awk '
        NR == FNR { ours[$1] = $3; slack[$1] = 1000 * ($2 + 1); next }
        $NF in ours && $2 ~ /^0\./ { seen++; if (($2 * 1e9 - ours[$NF]) ^ 2 > slack[$NF] ^ 2) { print; wrong++ } }
        END { exit wrong || seen < 10 }' - run.txt
}

@test "real recordings in each form put the loader's thread in its process" {
    need_strace
    mkdir many
    strace -f -tt -T -o one ./workload >one.pid
    strace -f -ttt -T ./workload >terminal.pid 2>terminal
    strace -ff -ttt -T -o many/out ./workload >many.pid
    for form in one terminal many; do
        same "$(trace2ev --strict "$form" | evcat --json |
            jq -c 'select(.name == "readv") | [.pid, .pid != .tid, .args.bytes]' | uniq -c | xargs)" \
            "3 [$(cat "$form.pid"),true,1000]"
    done
}

@test "evidle --gaps names the call of another thread that is under a gap" {
    {
        launch 1700000000000100 5 1
        kernel before 1700000000000110 100 1
        launch 1700000000000915 5 2
        kernel after 1700000000000925 100 2
    } | trace 0 >rank0.json
    grep -v futex "$SEEDS/strace/threads.txt" >rank0.strace
    run -0 trace2ev rank0.json rank0.strace -o run.ev
    same "$output" ""
    same "$(evmerge run.ev | evidle -q --gaps 1 | columns gap_ns,host,host_tid)" "715000 read 42"
    same "$(evidle run.ev 2>&1 >/dev/null)" ""
    same "$(trace2ev rank0.strace | evidle 2>&1 | grep -c CUDA)" 0
}
