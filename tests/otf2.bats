#!/usr/bin/env bats
load common

# simulate [ROUNDS]: a job in the folder "job".
simulate() {
    run simulate_otf2 job "$@"
    [ "$status" != 77 ] || skip "built without OTF2 3"
    [ "$status" = 0 ]
}

@test "a real archive agrees with otf2-print on each region's count and time" {
    need_corpus
    simulate
    run -0 trace2ev "$CORPUS/otf2/ping-pong/" -o run.ev
    same "$output" ""
    evkern --kind mpi,range run.ev | columns count,total_ns,name >ours
    # Each start and end is rounded to a nanosecond.
    otf2-print -A "$CORPUS/otf2/ping-pong/traces.otf2" | awk '
        NR == FNR { name = $0; sub(/^[^ ]* [^ ]* /, "", name); count[name] = $1; ns[name] = $2; next }
        $1 == "CLOCK_PROPERTIES" { rate = $5 + 0 }
        $1 == "ENTER" { began[$2, ++depth[$2]] = $3 }
        $1 == "LEAVE" { split($0, quoted, "\""); calls[quoted[2]]++; ticks[quoted[2]] += $3 - began[$2, depth[$2]--] }
        END {
            for (name in calls)
                agreed += calls[name] == count[name] && (ticks[name] / rate * 1e9 - ns[name]) ^ 2 <= calls[name] ^ 2
            for (name in count) ours++
            exit agreed != 7 || ours != 7
        }' ours -
    same "$(evfilter --name '^MPI_Send$' run.ev | evkern --kind mpi --by rank --arg bytes |
        columns rank,count,sum_bytes | sort)" "0 8 4177920
1 8 4177920"
}

@test "ranks, times, and arguments in the world's ranks" {
    simulate
    run -0 trace2ev -r job -o run.ev
    same "$output" ""
    same "$(evcat --json run.ev | jq -c 'select(.rank == 0) | [.kind, .name, .start_ns, .dur_ns, .args]')" \
        '["range","main",0,300000,{}]
["mpi","MPI_Bcast",1000,1000,{"bytes":64,"root":2,"bytes_sent":0,"bytes_received":64,"comm":"Comm #1","Group size":2}]
["mpi","MPI_Waitall",3000,4000,{"bytes":300,"peer":2,"comm":"Comm #1","Group size":2}]
["instant","message received",6000,0,{"bytes":100,"peer":2,"tag":1,"comm":"Comm #1","Group size":2}]
["instant","message received",6000,0,{"bytes":200,"peer":2,"tag":2,"comm":"Comm #1","Group size":2}]
["mpi","MPI_Allreduce",100000,25000,{"bytes_sent":24,"bytes_received":24,"comm":"MPI_COMM_WORLD","Group size":3}]
["mpi","MPI_Allreduce",200000,25000,{"bytes_sent":24,"bytes_received":24,"comm":"MPI_COMM_WORLD","Group size":3}]'
    same "$(evcat run.ev | columns rank,pid,origin_ns | uniq)" "\
0 2 1700000000000000000
1 1 1700000000000000000
2 0 1700000000000000000"
}

@test "evcoll finds the late rank, and keeps the communicators apart" {
    simulate
    same "$(trace2ev job | evmerge | evcoll -q | columns rank,collectives,wait_ns,caused_wait_ns,unmatched)" "\
0 3 40000 0 0
1 2 20000 0 0
2 3 0 60000 0"
}

@test "a long archive stays within --memory, with the same result" {
    simulate 60000
    trace2ev job -o roomy.ev
    command time -f %M -o peak trace2ev --memory 16M job | cmp - roomy.ev
    [ -n "${SANITIZED:-}" ] || [ "$(cat peak)" -le 16384 ]
    contains "$(evkern --kind mpi roomy.ev | columns name,count,total_ns)" "MPI_Allreduce 180000 2700000000"
}

@test "a cut or missing file is named" {
    simulate
    for part in traces.def traces/1.evt; do
        rm -rf copy && cp -r job copy
        truncate -s -7 "copy/$part"
        run -1 trace2ev copy -o run.ev
        contains "$output" "copy/$part: the file is cut short"
        rm "copy/$part"
        run -1 trace2ev copy -o run.ev
        contains "$output" "copy/$part: cannot open: No such file"
    done
}

@test "a part of an archive, or one that is piped, says what to name" {
    simulate
    run -1 trace2ev job/traces.def -o run.ev
    contains "$output" "name its traces.otf2"
    run -1 trace2ev -o run.ev <job/traces.otf2
    contains "$output" "an OTF2 archive is several files"
}

@test "an anchor that cannot be read is damaged, or needs the package" {
    printf '\x03\x42OTF2\0\x03' >traces.otf2
    run -1 trace2ev traces.otf2 -o run.ev
    if grep -q HAVE_OTF2 "$BUILD/FLAGS.txt"; then
        contains "$output" "the anchor file is damaged"
    else
        contains "$output" "install libopen-trace-format2-dev"
    fi
}
