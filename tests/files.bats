#!/usr/bin/env bats
# Archives, packings, what lies beside a file, and what -o may replace.
load common
load nsight

SEEDS=$ROOT/tests/fuzz/seeds
REPORTED=$DATA/reported
CLEAN=$DATA/odd/clean.json

# refused INPUT MESSAGE
refused() {
    run -1 trace2ev "$1" -o never.ev
    contains "$output" "$2"
}

@test "a stream replaces a trace only with --force" {
    mkdir logs
    cp "$CLEAN" logs/rank0.json
    cp "$CLEAN" logs/rank1.json
    run -2 trace2ev -o logs/rank*.json
    contains "$output" "logs/rank0.json: this looks like a profiler's trace"
    cmp logs/rank0.json "$CLEAN"

    trace2ev "$CLEAN" -o job.ev
    gzip <"$CLEAN" >packed
    lz4 -qc "$CLEAN" >framed
    cp "$SEEDS/rocprof/v1.csv" .
    for file in logs/rank0.json packed framed v1.csv; do
        cp "$file" before
        for command in "trace2ev $CLEAN" 'evmerge job.ev' 'evfilter --kind kernel job.ev'; do
            # shellcheck disable=SC2086
            run -2 $command -o "$file"
            cmp "$file" before
        done
        evmerge --force job.ev -o "$file"
        evidle "$file"
    done
    cp "$SEEDS/totals/gprof.txt" report
    run -2 trace2ev "$CLEAN" -o report
    trace2ev --force "$CLEAN" -o report
    cmp report job.ev
    run -2 trace2ev --force logs/rank1.json -o logs/rank1.json
}

@test "a stream replaces a stream, an empty file and other text unasked" {
    trace2ev -z "$CLEAN" -o stream.json
    trace2ev "$CLEAN" -o job.ev
    : >empty.json
    echo old >text
    head -c 100 /dev/zero >wreck.ev
    for file in stream.json empty.json text wreck.ev; do
        trace2ev "$CLEAN" -o "$file"
        cmp "$file" job.ev
    done
}

@test "-o never replaces a part of the OTF2 archive that is read" {
    run simulate_otf2 job
    [ "$status" != 77 ] || skip "built without OTF2 3"
    before=$(find job -type f -exec cksum {} +)
    for part in job/traces.def job/traces/0.evt; do
        run -2 trace2ev --force job -o $part
        contains "$output" 'the output is a part of the input job/traces.otf2'
    done
    same "$(find job -type f -exec cksum {} +)" "$before"
    trace2ev job -o job/traces.ev
    trace2ev job -o job/traces.ev
}

@test "the CSV files of a capture are one source in an archive, whatever comes between them" {
    need_part archive
    mkdir logs
    cp "$SEEDS"/nsight_csv/run_*.csv "$SEEDS"/rocprof/7_*.csv logs
    gzip logs/run_cuda_api_trace.csv
    cp "$CLEAN" logs/rank5.json
    figures() { trace2ev -q "$1" | evcat -q | columns kind,name,start_ns,launch_ns,range | sort; }
    members=(logs/run_cuda_g* logs/7_k* logs/rank5.json logs/run_n* logs/7_[hm]* logs/run_cuda_a*)
    tar czf all.tgz "${members[@]}"
    zip -q all.zip "${members[@]}"
    for archive in all.tgz all.zip; do
        same "$(trace2ev -q $archive | evidle -q | columns source | xargs)" \
            "$archive/logs/run $archive/logs/7 $archive/logs/rank5.json"
        same "$(figures $archive)" "$(figures logs)"
    done
    head -c -10 logs/run_cuda_api_trace.csv.gz >short && mv short logs/run_cuda_api_trace.csv.gz
    tar cf cut.tar logs
    refused cut.tar 'run_cuda_api_trace.csv.gz: line 5: the trace is cut short'
}

@test "an archive yields a capture once, in whichever order its forms come" {
    need_part archive
    need_part sqlite
    cp "$SEEDS"/nsight_csv/run_*.csv .
    printf 'NVIDIA Tegra Profiler Report 1.\n\0\0' >run.nsys-rep
    nsys_export run.sqlite </dev/null
    tar cf first.tar run.sqlite run.nsys-rep run_*
    tar cf last.tar run.nsys-rep run_* run.sqlite
    for archive in first.tar last.tar; do
        run -0 trace2ev $archive -o out.ev
        contains "$output" 'passed over run.nsys-rep, run_cuda_api_trace.csv, run_cuda_gpu'
        same "$(evidle out.ev | columns compute_ns,source)" "2500 $archive/run.sqlite"
    done
}

@test "a database with a -wal file is refused: linked, packed, redirected or in an archive" {
    need_part sqlite
    mkdir live real links packed
    nsys_export live/run.sqlite </dev/null
    sqlite3 live/run.sqlite 'PRAGMA journal_mode = WAL' 'DELETE FROM NVTX_EVENTS' \
        '.shell cp live/run.sqlite live/run.sqlite-wal real' >/dev/null
    ln -s ../real/run.sqlite links/other.sqlite
    cp real/* packed
    gzip packed/run.sqlite
    for input in real real/run.sqlite links links/other.sqlite packed/run.sqlite.gz -; do
        refused $input 'run.sqlite-wal: the database is still being written' <real/run.sqlite
    done
    gzip packed/run.sqlite-wal
    refused packed/run.sqlite.gz 'run.sqlite-wal.gz: the database is still being written'
    cp -r packed settled
    gzip </dev/null >settled/run.sqlite-wal.gz
    trace2ev settled/run.sqlite.gz -o out.ev
    # A new database has even its list of tables in the log.
    mkdir new
    cp "$CLEAN" new
    sqlite3 live/new.db 'PRAGMA journal_mode = WAL' 'CREATE TABLE StringIds (id, value)' \
        '.shell cp live/new.db live/new.db-wal new' >/dev/null
    refused new 'new.db-wal: the database is still being written'

    need_part archive
    tar cf before.tar real/run.sqlite-wal real/run.sqlite
    tar cf after.tar real/run.sqlite real/run.sqlite-wal
    for archive in before.tar after.tar; do
        refused $archive "$archive/real/run.sqlite-wal: the database is still being written"
    done
    tar cf packed.tar packed
    refused packed.tar 'run.sqlite-wal.gz: the database is still being written'
    : >real/run.sqlite-wal
    tar cf settled.tar real
    trace2ev settled.tar links -o out.ev
}

@test "skippable and legacy frames and the oldest tar read, and a long window is named" {
    need_part archive
    expected=$(trace2ev "$CLEAN" | evkern)
    skippable() { printf '\x5a\x2a\x4d\x18\3\0\0\0abc'; }
    { skippable && head -c 99 "$CLEAN" | lz4 -q && skippable && tail -c +100 "$CLEAN" | lz4 -q && skippable; } >a
    { skippable && zstd -q <"$CLEAN" && skippable; } >b
    lz4 -ql <"$CLEAN" >c
    zstd -q --long <"$CLEAN" >d
    tar --format=v7 -cf e -C "$DATA/odd" clean.json
    for file in a b c d e; do
        same "$(trace2ev $file | evkern)" "$expected"
    done
    same "$({ skippable && trace2ev -z "$CLEAN" && skippable; } | evkern)" "$expected"
    skippable | head -c -1 >short
    refused short 'cut short'
    zstd -q --long=31 <"$CLEAN" >long
    refused long 'zstd -dc --long=31 FILE | trace2ev'
    trace2ev "$CLEAN" | lz4 -ql >legacy.ev
    run -1 evkern legacy.ev
    contains "$output" "LZ4's legacy format"
}

@test "a small archive is called cut only if it is" {
    need_part archive
    refused "$REPORTED/small-whole.zip" 'there is no trace in this archive'
    { printf 'PK\5\6' && head -c 18 /dev/zero; } >empty.zip
    refused empty.zip 'there is no trace in this archive'
    echo '[{"ph": "X", "cat": "kernel", "name": "k", "ts": 1, "dur": 2}]' >k.json
    zip -q small.zip k.json
    same "$(trace2ev -q small.zip | evkern -q | columns total_ns)" 2000
    for length in 20 80 116; do
        head -c $length small.zip >cut.zip
        refused cut.zip 'cut short'
    done
    zip -q -P secret locked.zip k.json
    refused locked.zip 'unpack it with the program that made it'
}

@test "a known file is named, with a remedy" {
    refused "$REPORTED/visual-profiler-session.nvvp" "Visual Profiler"
    contains "$output" 'nvprof --export-profile'
    refused "$REPORTED/memory-snapshot.pickle" 'PyTorch memory snapshot'
    contains "$output" 'profile_memory=True'
    while IFS='|' read -r contents message; do
        printf '%b\n' "$contents" >file
        refused file "$message"
    done <<'END'
\x80\x04K\x01.|a Python pickle
==7== Profiling result:\n"Type","Time(%)","Time","Calls"|nvprof --print-gpu-trace --csv
==PROF== Connected to process 7|ncu --import
 Time (%)  Total Time (ns)  Instances|a summary from nsys stats
Name  Self CPU %  Self CPU  # of Calls|export_chrome_trace
\x18\0\0\0\0\0\0\0\xa3\x7fK"\t\x1a\rbrain.Event:2|plugins/profile
{"schema": "1.1.1-chakra.0.0.4", "nodes": [{"name": "[pytorch\x7cprofiler\x7cexecution_trace\x7cprocess]"}]}|execution trace
Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us)|kernel_details.csv
Dispatch_ID,Kernel_Name,GPU_ID|timestamps.csv
7z\xbc\xaf\x27\x1c\0\4|7-Zip
END
    kernel '==PROF== brain.Event:' 1 2 | trace | trace2ev -q -o quoted.ev
}
