#!/usr/bin/env bats
# The readers of XPlane and Perfetto. The small inputs are simulated, and also seed the fuzzers.
load common

# assemble NAME...: makes each file from its text.
assemble() {
    local name
    for name; do
        protobuf <"$DATA/protobuf/${name%.pb}.txt" >"$name"
    done
}

# events KINDS COLUMNS FILE...: those columns of the events whose kind matches, with - for no value.
events() {
    trace2ev -q "${@:3}" | evcat --json | jq -r --arg kinds "^($1)$" --arg columns "$2" '
        select(.kind | test($kinds)) | [.[$columns | split(",")[]] | . // "-" | tostring] | join(" ")'
}

# work COLUMNS FILE...
work() {
    events 'kernel|memcpy|memset' "$@"
}

# poke FILE OFFSET BYTES
poke() {
    printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "XPlane: a GPU's streams are work, with HLO names as operators and scopes as modules" {
    assemble gpu.xplane.pb
    same "$(work name,start_ns,dur_ns,device,stream,launch_ns,range,op,module,layer,phase gpu.xplane.pb)" \
        "pad 4500 1000 4 7 1000 train cudnn-conv.1 jit(step)/Net/block jit(step)/Net/block_2 backward
winograd 6500 2000 4 7 - - cudnn-conv.1 jit(step)/Net/block jit(step)/Net/block_2 backward
pad 9500 1000 4 7 - - cudnn-conv.1 jit(step)/Net/block jit(step)/Net/block_2 backward
MemcpyH2D 11500 500 4 7 - - - jit(load) jit(load) -"
    same "$(trace2ev gpu.xplane.pb | evkern --by op | columns op,count,calls | head -n 1)" 'cudnn-conv.1 3 2'
    contains "$(events memcpy args gpu.xplane.pb)" '"bytes":64'
}

@test "XPlane: stats of each type become arguments, and times are those of the day" {
    assemble gpu.xplane.pb
    same "$(events 'range|instant' name,origin_ns,args gpu.xplane.pb)" \
        'train 1700000000000000500 {"step_num":3}
mark 1700000000000000500 {"fragmentation":0.125,"id":-1}
MatMul 1700000000000000500 {"fragmentation":-1.5e-30,"long_name":"dense/MatMul:MatMul"}'
    contains "$(trace2ev gpu.xplane.pb | ev2chrome)" '"main thread"'
}

@test "XPlane: a TPU's operations are linked to their runs, and have flop, bytes and peaks" {
    assemble tpu.xplane.pb
    same "$(work name,category,device,launch_ns,module tpu.xplane.pb)" \
        $'fusion.1 gemm 1 0 jit(f)/mlp\nsum comm 1 0 -\nfusion.1 gemm 1 4000 jit(f)/mlp\nsum comm 1 - -'
    same "$(trace2ev tpu.xplane.pb | evkern -q --roofline | columns op,calls,flop,bytes,bound,roof_pct | head -n 1)" \
        'fusion.1 2 4000000 2000 compute 50.00'
}

@test "XPlane: a line's name and time may follow its events" {
    protobuf >late <<<'1 { 2 "/device:GPU:0" 3 { 2 "Stream #1" 4 { 1 1 3 5000 } 3 70 } 4 { 1 1 2 { 2 "k" } } }'
    same "$(work name,origin_ns,dur_ns late)" 'k 70 5'
}

@test "XPlane: nothing is passed over in silence" {
    protobuf >odd <<<'1 { 2 "/device:NPU:0" 3 { 2 "core" 4 { 1 1 3 5000 } 4 { 1 9 3 5000 } 4 { 1 1 5 3 } }
        4 { 1 1 2 { 2 "k" } } } 1 { 2 "/device:GPU:0" 3 { 2 "Queue" 4 { 3 5000 } } 4 { 2 { 2 "q" } } }
        3 "Dropped 7 events" 4 "a" 4 "b"'
    run -0 trace2ev odd -o odd.ev
    for part in '/device:GPU:0 has 1 event' '/device:NPU:0 has 3 events' '1 event refers to a name' 'totals of many' \
        'Dropped 7 events' 'names 2 hosts'; do
        contains "$output" "$part"
    done
    same "$(events other name odd)" $'k\nunnamed'
}

@test "XPlane: in JAX's folder it is read in place of both copies of the JSON" {
    mkdir 'run[1]'
    gzip <"$ROOT/tests/fuzz/seeds/xla/gpu.json" | tee 'run[1]/node.trace.json.gz' >'run[1]/perfetto_trace.json.gz'
    same "$(work name 'run[1]')" $'gemm\nMemcpyH2D'
    assemble gpu.xplane.pb
    mv gpu.xplane.pb 'run[1]/node.xplane.pb'
    protobuf >'run[1]/node.kernel_stats.pb' <<<'1 { 1 "gemm" 2 32 6 "abc" 8 5 10 1 }'
    same "$(trace2ev -q 'run[1]' | evidle | columns source)" 'run[1]/node.xplane.pb'
    rm 'run[1]/node.trace.json.gz'
    same "$(trace2ev -q 'run[1]' | evidle | columns source)" 'run[1]/node.xplane.pb'
}

@test "XPlane: JAX's copy of the JSON is read only alone, in an archive too, and in any order" {
    need_part archive
    mkdir run
    gzip <"$ROOT/tests/fuzz/seeds/xla/gpu.json" | tee run/web.trace.json.gz >run/perfetto_trace.json.gz
    assemble gpu.xplane.pb
    mv gpu.xplane.pb run/web.xplane.pb
    for original in web.trace.json.gz web.xplane.pb; do
        tar cf before.tar run/perfetto_trace.json.gz run/$original
        tar cf after.tar run/$original run/perfetto_trace.json.gz
        for archive in before.tar after.tar; do
            same "$(trace2ev -q $archive | evidle | columns source)" "$archive/run/$original"
        done
    done
    tar cf alone.tar run/perfetto_trace.json.gz
    same "$(work name alone.tar)" $'gemm\nMemcpyH2D'
    same "$(trace2ev -q run/*.gz | evidle | columns rank)" 0
}

@test "XPlane: a device with no known line of work is not explained by the CPU" {
    protobuf >modules.xplane.pb <<<'1 { 2 "/device:TPU:0" 3 { 2 "XLA Modules" 4 { 1 1 2 1000 3 5000 } } 4 { 1 1 2 { 2 "jit_f" } } }'
    trace2ev -q modules.xplane.pb -o run.ev
    run -0 evidle run.ev
    contains "$output" 'whose work needs --device-work'
    same "$(trace2ev -q --device-work 'kind == "device-range"' modules.xplane.pb | evidle -q | columns compute_ns)" 5
}

@test "XPlane: more names than fit in memory" {
    awk 'BEGIN {
        print "1 { 2 \"/device:GPU:0\" 3 { 2 \"Stream #1\""
        for (i = 1; i <= 30000; i++) print "4 { 1", i, "2", i "000000 3", i "000 }"
        print "}"
        for (i = 30000; i; i--) print "4 { 1", i, "2 { 2 \"k" i "\" } }"
        print "}" }' | protobuf >many
    same "$(trace2ev --memory 32M many | evcat | columns name,dur_ns | awk '$1 == "k" $2 { n++ } END { print n }')" 30000
}

@test "Perfetto: rocprofv3's spans, work and counters" {
    assemble rocprof.pftrace
    same "$(work name,start_ns,dur_ns,device,stream,launch_ns,range rocprof.pftrace)" \
        $'add(int, int) 500 300 4 3 100 forward\nMEMORY_COPY_DEVICE_TO_HOST 900 100 4 3 - -'
    contains "$(events memcpy args rocprof.pftrace)" '"bytes":4096'
    same "$(events 'instant|counter' name,origin_ns,args rocprof.pftrace)" \
        $'mark 1700000000000000000 {}\nCOPY BYTES 1700000000000000000 {"value":4096}'
    run -0 trace2ev rocprof.pftrace -o out.ev
    same "$output" ''
}

@test "Perfetto: rocprofv3's joined files are a source each, and its other forms are preferred" {
    assemble rocprof.pftrace
    sed 's/1 70 /1 71 /; s/8 1000100/8 1000150/' "$DATA/protobuf/rocprof.pftrace.txt" | protobuf |
        cat rocprof.pftrace - >joined
    same "$(events kernel rank,launch_ns joined)" $'0 100\n1 150'
    mkdir run
    cp rocprof.pftrace run/7_results.pftrace
    cp "$ROOT/tests/fuzz/seeds/rocprof/v3.json" run/7_results.json
    same "$(trace2ev -q run | evidle | columns source)" run/7_results.json
}

@test "Perfetto: PyTorch's render stages are work, and its grouped halves are paired" {
    assemble pytorch.pftrace
    gzip pytorch.pftrace
    same "$(events op name,start_ns,dur_ns,tid pytorch.pftrace.gz)" $'aten::mm 0 300 42\naten::copy_ 300 400 42'
    same "$(work kind,name,dur_ns,device,stream,launch_ns,op pytorch.pftrace.gz)" \
        $'kernel sgemm 600 1 7 100 aten::mm\nmemcpy Memcpy 100 1 7 400 aten::copy_'
    contains "$(events kernel args pytorch.pftrace.gz)" '"grid":[8,2,1],"block":[64,1,1],"registers per thread":32'
    contains "$(events op args pytorch.pftrace.gz)" '"more":{"on":true,"by":-0.5}'
    same "$(events 'device-range|counter' name,device pytorch.pftrace.gz)" $'forward 1\nPower (W) 1'
    same "$(trace2ev pytorch.pftrace.gz | evkern -q --roofline | columns op,flop | head -n 1)" 'aten::mm 60'
}

@test "Perfetto: PyTorch's joined files are in doubt" {
    assemble pytorch.pftrace
    sed 's/1 41 /1 43 /' "$DATA/protobuf/pytorch.pftrace.txt" | protobuf | cat pytorch.pftrace - >joined
    run -0 trace2ev joined -o out.ev
    contains "$output" 'warning: joined (rank 0): the trace has the launches of 2 processes'
}

@test "Perfetto: in PyTorch's groups, a span of no length does not end the one round it" {
    protobuf >empty <<<'1 { 10 1 6 { 1 { 1 6 2 5 } 1 { 1 1 2 5 } } }
        1 { 8 10 11 { 9 1 22 "cpu_op" 23 "outer" } } 1 { 8 20 11 { 9 1 22 "cpu_op" 23 "empty" } }
        1 { 8 90 11 { 9 2 } } 1 { 8 20 11 { 9 2 } }'
    same "$(events op name,dur_ns empty)" $'outer 80\nempty 0'
}

@test "Perfetto: compressed packets, private clocks, forgotten names and links by stage" {
    assemble blocks.pftrace
    same "$(events '.*' kind,name,start_ns,dur_ns,tid,launch_ns blocks.pftrace)" \
        'other first 0 4000 4 -
other empty 1000 0 4 -
api submit 12000 1000 4 -
kernel one 22000 10 2 12000
kernel two 23000 10 2 12000'
}

@test "Perfetto: packets in zstd" {
    need_part archive
    assemble pytorch.pftrace
    zstd -q pytorch.pftrace
    size=$(stat -c %s pytorch.pftrace.zst)
    varint() { printf '\\x%x\\x%x' $(($1 & 127 | 128)) $(($1 >> 7)); }
    printf '%b' "\\n$(varint $((size + 4)))\\xaa\\x08$(varint "$size")" | cat - pytorch.pftrace.zst >block
    same "$(work name block)" $'sgemm\nMemcpy'
}

@test "Perfetto: nothing is passed over in silence" {
    protobuf >odd <<<'1 { 10 1 8 5 11 { 9 3 10 7 47 x1 } } 1 { 10 1 42 1 8 6 58 3 11 { 9 3 23 "x" } }
        1 { 10 1 66 { 1 1 } } 1 { 10 1 8 7 11 { 23 "old" } } 1 { 10 1 8 7 58 70 11 { 9 3 23 "y" } }'
    run -0 trace2ev odd -o odd.ev
    for part in '1 event refers to a name' 'buffer overflowed' 'never compares' 'with field 66' \
        'arrows of 1 event' 'unknown type' 'overflowing time'; do
        contains "$output" "$part"
    done
}

@test "both read the same from a file, a pipe and gzip, and the benchmark's inputs have their answers" {
    digest() { evcat --json | sed 's/"source":"[^"]*"//' | md5sum; }
    for format in xplane-jax xplane-tensorflow perfetto-rocprof perfetto-pytorch; do
        proto_trace $format 3000 >trace
        same "$(trace2ev trace | evidle | columns compute_ns,idle_ns)" '6000000 23992000'
        same "$(gzip <trace | trace2ev | digest)" "$(trace2ev trace | digest)"
        same "$(trace2ev <(cat trace) | digest)" "$(trace2ev trace | digest)"
    done
}

@test "a cut file is refused, and --partial keeps the planes or packets that are whole" {
    for format in xplane-jax perfetto-rocprof; do
        proto_trace $format 100 | head -c -30 >short
        run -1 trace2ev short -o out.ev
        contains "$output" 'cut short'
        [ ! -e out.ev ]
        same "$(work name --partial short | wc -l)" "$([ $format = xplane-jax ] && echo 100 || echo 99)"
        proto_trace $format 100 | gzip | head -c -30 >short.gz
        run -1 trace2ev short.gz -o out.ev
        contains "$output" 'cut short'
    done
}

@test "a length that lies is refused, at every depth" {
    protobuf >xplane <<<'1 { 2 "/host:CPU" 3 { 4 { 4 { 5 "abc" } } 4 { 3 1 } } 5 { 2 { 2 "n" } } } 4 "host"'
    protobuf >perfetto <<<'1 { 10 1 8 1 11 { 4 { 6 "abc" } 9 3 } } 1 { 10 1 50 zlib{ 1 { 10 1 } } }'
    for lie in xplane:{1,14,16,18,20,29,31,33} perfetto:{1,7,9,11,18,23,28}; do
        run -0 trace2ev "${lie%:*}" -o out.ev
        cp "${lie%:*}" lying
        poke lying "${lie#*:}" '\x70'
        run -1 trace2ev lying -o out.ev
        [[ $output == *'lying: byte '*@(damaged|'cut short')* ]]
    done
    printf '\n\xef\xbf\xbd\x01\x12\x09/host:CPU\x1a\xef\xbf\xbd' >text
    run -1 trace2ev text -o out.ev
    contains "$output" 'as if it were text'
}

@test "real XPlanes hold the work of their JSON, each piece to a nanosecond" {
    need_corpus
    [ -d "$CORPUS/xplane" ] || skip 'the corpus has no XPlanes'
    pieces() {
        trace2ev -q "$1" | evcat | columns kind,class,device,stream,correlation,name,dur_ns |
            grep -E '^(kernel|memcpy|memset) ' | sort
    }
    for twin in jax_mi300:235 tf_gpu_worker:1556 tpu_inference:6013; do
        pieces "$CORPUS/xplane/${twin%:*}.xplane.pb" >ours
        pieces "$CORPUS/xla/${twin%:*}.trace.json.gz" >theirs
        same "$(wc -l <ours)" "${twin#*:}"
        same "$(sed 's/ [0-9]*$//' ours)" "$(sed 's/ [0-9]*$//' theirs)"
        same "$(paste <(awk '{ print $NF }' ours) <(awk '{ print $NF }' theirs) | awk '($1 - $2) ^ 2 > 1')" ''
    done
}

@test "real XPlanes have operators, modules and a TPU's roofline" {
    need_corpus
    [ -d "$CORPUS/xplane" ] || skip 'the corpus has no XPlanes'
    same "$(trace2ev "$CORPUS/xplane/jax_mi300.xplane.pb" | evkern --by module,op | columns module,op,count | head -n 1)" \
        'jit(forward_3d_conv) input_transpose_fusion 40'
    # 5368709120 bytes at 1637.993 GB/s take 3.278 ms, of the 4.444 ms that it ran.
    same "$(trace2ev "$CORPUS/xplane/tpu_inference.xplane.pb" | evkern -q --roofline |
        columns op,bytes,roof_pct | grep '^broadcast.2 ')" 'broadcast.2 5368709120 73.76'
}
