#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr
load common

# copy NAME TS DUR BYTES [STREAM]
copy() {
    event gpu_memcpy "$1" "$2" "$3" "\"device\": 0, \"stream\": ${5:-7}, \"bytes\": $4" 0 "${5:-7}"
}

# point PHASE NAME TS ARGS [MEMBERS]
point() {
    printf '{"ph": "%s", "name": "%s", "pid": 41, "tid": 41, "ts": %s, %s"args": {%s}},\n' \
        "$1" "$2" "$3" "${5:+$5, }" "$4"
}

save_job() {
    {
        launch 0 1 1 && kernel a 10 5 1
        launch 2 1 2 && kernel b 15 30 2
        copy 'Memcpy HtoD (Pinned -> Device)' 100 10 20000
        copy 'Memcpy HtoD (Pinned -> Device)' 105 10 10000 9
    } | trace 0 >job.json
    trace2ev job.json -o job.ev
}

# points NAME: the time in microseconds and the value of each point of a counter in the stream.
points() {
    evcat --json | jq -r --arg name "$1" 'select(.name == $name) | "\(.start_ns / 1000)=\(.args.value + 0)"' | xargs
}

@test "evcounter adds queue length, bandwidth and busy share" {
    save_job
    evcounter --window 10us job.ev -o counted.ev
    same "$(points 'queue length of stream 7' <counted.ev)" "0=1 2=2 10=1 15=0"
    same "$(points 'copy HtoD (GB/s)' <counted.ev)" "100=2 105=3 110=1 115=0"
    same "$(points 'device busy (%)' <counted.ev)" "10=100 40=50 50=0 100=100 115=0"
}

@test "the other events pass unchanged, and a second run replaces the counters" {
    save_job
    kernel c 3 4 | trace 1 | trace2ev >>job.ev
    evmerge job.ev -o merged.ev
    for input in job.ev merged.ev; do
        evcounter $input -o counted.ev
        same "$(evcat --json counted.ev | grep -v '"kind":"counter"')" "$(evcat --json $input)"
        evcounter counted.ev | cmp - counted.ev
        same "$(evcounter --summary counted.ev)" "$(evcounter --summary $input)"
    done
}

@test "--summary weights the mean by time" {
    save_job
    same "$(evcounter --summary --window 10us job.ev | columns counter,unit,min,mean,max,max_at_ns)" \
        "copy HtoD GB/s 1 2 3 105000
device busy % 0 47.619 100 10000
queue length  1 1.533 2 2000"
}

@test "--summary has the trace's own counters and memory" {
    {
        point C load 0 '"user": 10, "system": -1.5, "note": "text"'
        point C load 30 '"user": 50'
        point C load 40 '"user": 20'
        point C clock 5 '"value": 7' '"id": 3'
        point i '[memory]' 0 '"Device Type": 1, "Device Id": 2, "Total Allocated": 100, "Total Reserved": 512'
        point i '[memory]' 10 '"Device Type": 1, "Device Id": 2, "Total Allocated": 400, "Total Reserved": 512'
        point i '[memory]' 40 '"Device Type": 1, "Device Id": 2, "Total Allocated": 0, "Total Reserved": 512'
        point i '[memory]' 0 '"Device Type": 0, "Device Id": -1, "Bytes": 8'
        point i '[memory]' 10 '"Device Type": 0, "Device Id": -1, "Bytes": -24'
    } | trace >a.json
    same "$(trace2ev a.json | evcounter --summary | columns device,counter,min,mean,max)" \
        " clock[3] 7 7 7
 load: system -1.500 -1.500 -1.500
 load: user 10 20 50
 memory net change -16 8 8
2 memory allocated 0 325 400
2 memory reserved 512 512 512"
}

@test "each profiler's spelling of a copy's direction is known" {
    while IFS='|' read -r name direction; do
        same "$(copy "$name" 0 1 8 | trace | trace2ev | evcounter -q --summary | columns counter | head -n 1)" \
            "copy $direction"
    done <<'END'
Memcpy DtoH (Device -> Pageable)|DtoH
Memcpy PtoP (Device -> Device)|PtoP
[CUDA memcpy Host-to-Device]|HtoD
[CUDA memcpy Unified Device-to-Host]|DtoH
MEMORY_COPY_DEVICE_TO_DEVICE|DtoD
CopyHostToHost|HtoH
MemcpyH2D|HtoD
Memcpy|other
END
}

@test "what the counters leave out is said" {
    event gpu_memcpy 'Memcpy HtoD' 0 5 '"device": 0, "stream": 7' 0 7 | trace | trace2ev -o a.ev
    run -0 --separate-stderr evcounter --summary a.ev
    same "$(columns counter <<<"$output")" "device busy"
    contains "$stderr" "no recorded launch (1 in all)"
    contains "$stderr" "no usable size or duration (1 in all)"
    contains "$stderr" "profile_memory=True"
}

@test "a long idle stretch costs no points" {
    { kernel a 5 1 && kernel b 9000000005 1; } | trace | trace2ev -o a.ev
    same "$(evcounter -q --window 1ns a.ev | points 'device busy (%)')" "0=100 1=0 9000000000=100 9000000001=0"
}

@test "options of the other mode are refused" {
    save_job
    run -2 evcounter --summary -z job.ev
    run -2 evcounter --csv job.ev -o out.ev
    run -2 evcounter --summary --window 0 job.ev
}

@test "h100-bert has its known memory peak" {
    need_corpus
    same "$(trace2ev "$CORPUS/pytorch/h100-bert.json.gz" | evcounter --summary --json |
        jq 'select(.counter == "memory allocated" and .device != null) | .max')" 101305344
}

@test "the counters agree with evidle and evlaunch on the example job" {
    trace2ev "$ROOT/examples/job" -o job.ev
    same "$(evcounter -q --summary --json job.ev | jq -r 'select(.counter == "queue length") | "\(.rank) \(.stream) \(.max)"')" \
        "$(evlaunch --by stream job.ev | columns rank,stream,queue_max)"
    for window in 7us 1ms 1h; do
        evcounter -q --summary --window $window --json job.ev | jq 'select(.counter == "device busy") | .mean' |
            paste - <(evidle job.ev | columns idle_pct) |
            awk '($1 + $2 - 100) ^ 2 > 0.011 ^ 2 { bad = 1 } END { exit bad || NR != 4 }'
    done
}
