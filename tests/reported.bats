#!/usr/bin/env bats
# Trace Event JSON as producers other than PyTorch on CUDA write it, and as users merge it. The
# files in tests/data/reported are made up, after public bug reports and the producers' source.
load common

REPORTED=$DATA/reported

# figures FILE COLUMNS TOOL...: those columns of a report on a file, which may be a reported one.
figures() {
    local file=$1
    [ -e "$file" ] || file=$REPORTED/$1
    trace2ev -q "$file" | "${@:3}" -q | columns "$2"
}

# work FILE COLUMNS [OPTION...]: those columns of each piece of device work.
work() {
    local file=$1
    [ -e "$file" ] || file=$REPORTED/$1
    trace2ev -q "${@:3}" "$file" | evcat -q | columns "kind,$2" |
        sed -En 's/^(kernel|memcpy|memset) //p'
}

# arrow PHASE ID TS PID TID [CAT]
arrow() {
    printf '{"ph": "%s", "cat": "%s", "name": "a", "id": %s, "ts": %s, "pid": %s, "tid": %s},\n' \
        "$1" "${6:-flow}" "$2" "$3" "$4" "$5"
}

# process_name PID NAME
process_name() {
    printf '{"ph": "M", "name": "process_name", "pid": %s, "args": {"name": "%s"}},\n' "$1" "$2"
}

# one_rank PID DEVICE TS: an operator named after the process, and two launches with their kernels.
one_rank() {
    event cpu_op "op$1" "$3" 20 '' "$1" "$1"
    for id in 1 2; do
        event cuda_runtime cudaLaunchKernel $(($3 + id)) 1 "\"correlation\": $id" "$1" "$1"
        kernel "of$1" $(($3 + 30 * id)) 10 "$id" 7 "$2"
    done
}

by_time() {
    awk -F '"ts": ' '{ print $2 + 0 "\t" $0 }' | sort -sn | cut -f 2
}

@test "class: a compiler's kernel is compute, whatever operators it is named after" {
    same "$(figures inductor-names compute_ns,comm_ns evidle | head -n 1)" '3000000 1500000'
    same "$(figures inductor-names rank,collectives,late_count evcoll)" $'0 3 0\n1 3 3'
    for name in triton_unk cutlass cutedsl; do
        kernel ${name}_fused_all_to_all_single_mm_1 1 2
    done | trace >fused.json
    same "$(trace2ev -q fused.json | evcat -q | columns class,category | xargs)" 'compute other compute gemm compute other'
}

@test "class: the end of another word is no \"all\", and a fusion is compute" {
    for name in SmallReduceKernel small_gather cub::DeviceSmallToAllocate triton__all_reduce_0d1d loop_all_reduce_fusion; do
        kernel $name 1 2
    done | trace >compute.json
    same "$(trace2ev -q compute.json | evkern --by class | columns class,count)" 'compute 5'
    for name in MPIAllreduce oneshotallgather small_all_reduce SmallAllToAll nccl_small_reduce all-gather-fusion; do
        kernel $name 1 2
    done | trace >comm.json
    same "$(trace2ev -q comm.json | evkern --by class | columns class,count)" 'comm 6'
}

@test "class: a copy that ROCm runs as a kernel communicates inside a collective, and a fill does not" {
    {
        event cpu_op record_param_comms 10 10 '"Collective name": "allreduce"'
        for id in 1 2 3; do
            event cuda_runtime hipLaunchKernel $((8 + 5 * id)) 1 "\"correlation\": $id"
            name=copyBuffer
            [ $id != 2 ] || name=fillBufferAligned
            event kernel __amd_rocclr_$name $((30 + id)) 1 "\"device\": 0, \"stream\": 7, \"correlation\": $id" 0 7
        done
    } | trace >rocm.json
    same "$(work rocm.json class | xargs)" 'comm memory memory'
}

@test "a collective that runs as copies is not said to be absent" {
    trace2ev -q "$DATA/reported/copy-engine-all-gather.json" -o run.ev
    run -0 evcoll run.ev
    contains "$output" 'copies that communicate are left out: 1;'
    [[ $output != *'no collectives'* ]]
}

@test "class: ROCm's copies are memory, and MoRI's kernels are communication" {
    same "$(figures rocm-copy-as-kernel.json memory_ns,compute_ns evidle)" '50000 30000'
    same "$(figures mori-dispatch.json comm_ns evidle)" 200000
}

@test "class: work that carries out a collective is communication, a copy included" {
    same "$(figures copy-engine-all-gather.json comm_total_ns,overlap_ns evoverlap)" '400000 100000'
    {
        event cpu_op record_param_comms 100 50 '"Collective name": "allgather"'
        event cpu_op aten::copy_ 110 5
        event cpu_op record_param_comms 200 10 '"Collective name": "wait"'
        event user_annotation nccl:all_gather 300 20
        id=0
        for at in 101 111 120 130 140 201 301 310; do launch "$at" 1 $((++id)); done
        kernel own 400 1 1
        event gpu_memcpy 'Memcpy DtoD' 401 1 '"correlation": 2' 0 7
        event gpu_memcpy 'Memcpy HtoD' 402 1 '"correlation": 3' 0 7
        event gpu_memset Memset 403 1 '"correlation": 4' 0 7
        kernel triton_poi_fused_0 404 1 5
        kernel after_wait 405 1 6
        event gpu_memcpy 'Memcpy PtoP' 406 1 '"correlation": 7' 0 7
        kernel in_range 407 1 8
    } | trace >t.json
    same "$(work t.json class | xargs)" 'comm memory memory memory compute compute comm compute'
    same "$(work t.json class --compute 'own|PtoP' --comm HtoD | xargs)" \
        'compute memory comm memory compute compute memory compute'
    trace2ev --compute own t.json | ev2chrome >again.json
    same "$(work again.json class | xargs)" 'compute memory memory memory compute compute comm compute'
}

@test "numbers in a locale are mended, in any argument" {
    run -0 trace2ev "$REPORTED/decimal-comma.json" -o a.ev
    contains "$output" 'mended 2 events with numbers written in a locale'
    same "$(evidle -q a.ev | columns compute_ns)" 100000
    contains "$(evcat -q --json a.ev)" '"blocks per SM":7.75,"warps per SM":31.25,"grid":[4,1,1]'
    contains "$(evcat -q --json a.ev)" '"blocks per SM":0.015,'
    run -1 trace2ev --strict "$REPORTED/decimal-comma.json" -o b.ev

    mended() {
        event kernel k 10 1 "$1" | trace | trace2ev -q | evcat -q --json | sed -E 's/.*"args":(.*),"provisional.*/\1/'
    }
    same "$(mended '"a": -1,5e-05, "b": {"c": 1,125}, "d": [7,75]')" \
        '{"a":-1.5e-05,"b":{"c":1.125},"d":[7,75]}'
    same "$(mended '"a": 4,096, "b": 1,048,576, "c": 1,234.5')" '{"a":4096,"b":1048576,"c":1234.5}'
    same "$(mended '"a": 4.096, "b": 1.234,567, "c": 0,125')" '{"a":4096,"b":1234.567,"c":0.125}'
    same "$(mended $'"a": 1\xe2\x80\xaf234,5, "b": 1\'000, "c": 12,34,567')" \
        '{"a":1234.5,"b":1000,"c":1234567}'
    event kernel k 10,5 2,25 | trace >times.json
    same "$(work times.json dur_ns,origin_ns)" '2250 10500'
    event kernel k 10 1 '"a": 1,2,3' | trace >list.json
    run -1 trace2ev list.json -o b.ev
}

@test "merged: processes that share correlation ids keep their own work" {
    same "$(figures merged-ranks-same-ids.json rank,device,launches,delay_total_ns evlaunch)" \
        $'0 0 4 1337000\n1 1 4 1937000'
    # In order of time, the calls that could have launched the work settle it.
    { one_rank 100 0 1000 && one_rank 101 1 9000 && event cpu_op late 20000 1 '' 100 100; } |
        by_time | trace >sorted.json
    same "$(work sorted.json rank,name,op | uniq)" $'0 of100 op100\n1 of101 op101'
    # On two hosts, at once and with one device number, only the order of the file does.
    { one_rank 100 0 1000 && one_rank 101 0 1005; } | trace >joined.json
    same "$(work joined.json rank,name,op | uniq)" $'0 of100 op100\n1 of101 op101'
}

@test "merged: where nothing settles whose the work is, the figures are in doubt" {
    { one_rank 100 0 1000 && one_rank 101 1 1001; } | by_time | trace >t.json
    trace2ev -q t.json -o t.ev
    run -3 evcheck --gate t.ev
    contains "$output" $'doubt\tshared-ids\t2'
    for device in 0 1 2; do one_rank 100 $device $((1000 + 100 * device)); done | trace >one-pid.json
    trace2ev -q one-pid.json -o t.ev
    run -3 evcheck --gate t.ev
    contains "$output" $'doubt\tshared-ids\t4'
    { one_rank 100 0 1000 && launch 1100 1 3 && kernel k 1110 1 3; } | trace >apart.json
    run -0 trace2ev apart.json -o t.ev
    same "$output" ''
}

@test "merged: SGLang's labels give the ranks" {
    same "$(figures sglang-merged.json rank,late_count evcoll)" $'0 0\n1 2'
    same "$(figures sglang-merged.json rank,device,launches evlaunch)" $'0 0 4\n1 1 4'
    sed 's/TP00/TP00-PP01/; s/TP01/TP00-PP00/' "$REPORTED/sglang-merged.json" >stages.json
    same "$(figures stages.json rank,device evidle)" $'0 1\n1 0'
    sed 's/TP00/TP08-DP01/; s/TP01/TP09-DP01/' "$REPORTED/sglang-merged.json" >node.json
    same "$(figures node.json rank,device evidle)" $'8 0\n9 1'
}

@test "arrows: two may leave one call of rocprof's" {
    same "$(work rocprof-two-arrows.json launch_ns)" $'0\n0'
    same "$(figures rocprof-two-arrows.json launches,work evlaunch)" '1 2'
}

@test "arrows: they link Proton's kernels, which have no ids" {
    same "$(figures proton.json host_wait_ns evidle)" 900000
    same "$(figures proton.json range,count evkern --by range)" 'matmul 2'
    same "$(figures proton.json kind evcat | sort -u | xargs)" 'kernel range'
}

@test "arrows: only one from the host to work is a launch, and only if its id is its own" {
    {
        event cpu_op op 100 50
        event cuda_runtime cudaLaunchKernel 110 5
        arrow s '"0xa"' 112 41 41 && arrow f '"0xa"' 200 0 7
        arrow s '"0xb"' 120 41 41 && arrow f '"0xb"' 210 0 7
        arrow s 1 121 41 41 && arrow s 1 122 41 41 && arrow f 1 220 0 7
        arrow s 2 205 0 7 && arrow f 2 230 0 7
        arrow s 3 123 41 41 one && arrow f 3 240 0 7 another
        event kernel in_call 200 8 '' 0 7
        event kernel instant 210 0 '' 0 7
        event kernel two_tails 220 8 '' 0 7
        event kernel from_work 230 8 '' 0 7
        event kernel other_category 240 8 '' 0 7
    } | trace >t.json
    same "$(work t.json name,launch_ns,op)" \
        $'in_call 10000 op\ninstant 20000 op\ntwo_tails  \nfrom_work  \nother_category  '
}

@test "calls: XPU's launches and waits are known, as CUDA's are" {
    local path=compute_ns,host_ns,launch_ns,wait_ns
    same "$(figures xpu.json "$path" evpath)" "$(figures xpu-as-cuda.json "$path" evpath)"
    same "$(figures xpu.json compute_ns,host_ns evpath | uniq)" '10000000 877000'
    trace2ev -q "$REPORTED/xpu-lost.json" -o lost.ev
    run -3 evcheck --gate lost.ev
    contains "$output" '50 of 100 kernel and graph launches'
}

@test "calls: every vendor's launches should own work, and no other call" {
    lost() {
        for id in 1 2 3 4 5; do event "$1" "$2" "$id" 1 "\"correlation\": $id"; done |
            trace | trace2ev -q | evcheck -q | grep -c launches-without-work
    }
    same "$(lost cuda_runtime cudaLaunch)" 1
    same "$(lost cuda_runtime cudaLaunch_v3020)" 1
    same "$(lost musa_runtime musaLaunchKernel)" 1
    same "$(lost cuda_runtime cudaLaunchHostFunc)" 0
}

@test "Ascend: tasks are work, and Overlap Analysis is not" {
    same "$(figures ascend-trace_view.json span_ns,compute_ns evidle)" '230000 150000'
    same "$(work ascend-trace_view.json name,device,stream,launch_ns,op)" \
        $'MatMul 0 3 5000 aten::mm\nAdd 0 3 190000 '
}

@test "Ascend: arrows give the launch and the operator, and a collective counts once" {
    local seed=$ROOT/tests/fuzz/seeds/json/ascend.json
    same "$(work "$seed" name,class,device,launch_ns,op)" \
        $'Mul compute 4 30000 aten::mul\nMEMCPY_ASYNC memory 4  \nhcom_allReduce__503_0_1 comm 4  '
    grep -v hcom_ "$seed" >level0.json
    same "$(work level0.json name,class | tail -n 1)" 'AivKernel comm'
}

@test "Ascend: a task that no collective meets is work itself" {
    {
        event '' hcom_allReduce__1_0_1 100 50 '' 9 0
        event '' hcom_allReduce__1_1_1 400 50 '' 9 0
        for start in 10 95 120 200 440 500; do
            event '' allreduceAicpuKernel $start 20 '"Task Type": "AI_CPU", "Task Id": 1' 8 3
        done
    } | trace >tasks.json
    same "$(work tasks.json start_ns | xargs)" '0 90000 190000 390000 490000'
}

@test "TensorFlow 1: the streams are work, and their summaries only where there are none" {
    local expected=$'MEMCPYHtoD memory 10000\nMatMul compute 100000'
    same "$(work tf1-timeline.json name,class,dur_ns)" "$expected"
    sed 's|/gpu:0|/device:GPU:1|' "$REPORTED/tf1-timeline.json" >later.json
    same "$(work later.json device,stream)" $'1 13\n1 12'
    sed -E '/"pid": (7|11),/d; /"pid": 9, .*"ts"/s/,$//' later.json >summaries.json
    same "$(work summaries.json name,class,dur_ns)" "$expected"
    for task in 0 1; do
        process_name "$task" "/job:worker/replica:0/task:$task/device:GPU:0/stream:all Compute"
        event Op "of$task" 10 5 '' "$task" 0
    done | trace >cluster.json
    same "$(work cluster.json rank,name)" $'0 of0\n1 of1'
    {
        process_name 1 '/gpu:0/stream:7 Compute' && event Op stream0 10 5 '' 1 0
        process_name 2 '/gpu:0/stream:all Compute' && event Op summary0 10 5 '' 2 0
        process_name 3 '/gpu:1/stream:all Compute' && event Op summary1 20 5 '' 3 0
    } | trace >mixed.json
    same "$(work mixed.json device,name)" $'0 stream0\n1 summary1'
}

@test "the real traces of Ascend and TensorFlow 1 give their work" {
    need_corpus
    same "$(figures "$CORPUS/others/ascend.json.gz" kind,count,total_ns evkern --by kind)" \
        $'kernel 274 1788267\nmemcpy 2 2190'
    same "$(work "$CORPUS/others/ascend.json.gz" op | grep -c .)" 274
    same "$(figures "$CORPUS/others/tensorflow1.json.gz" kind,count evkern --by kind)" \
        $'kernel 38\nmemcpy 6'
}

@test "an unknown accelerator beside known work is a doubt" {
    local on_device='"device": 0, "stream": 7'
    { event gpu_memcpy Memcpy 1 1 "$on_device" 0 7 && event gpu_op gemm 5 90 '' 0 8; } | trace >copies.json
    { kernel known 1 1 && event other_unit gemm 5 90 "$on_device" 0 8; } | trace >kernels.json
    { kernel known 1 1 && event gpu_summary step 0 90 '' 0 8 && event cuda_event record 3 1 "$on_device" 0 7; } | trace >names.json
    run -0 trace2ev copies.json -o run.ev
    contains "$output" "warning: copies.json (rank 0): spans of an unknown kind may be a device's work"
    run -0 trace2ev kernels.json -o run.ev
    contains "$output" "--device-work 'cat == \"other_unit\"'"
    same "$(trace2ev --device-work 'cat == "other_unit"' kernels.json | evidle | columns compute_ns)" 91000
    run -0 trace2ev names.json -o run.ev
    same "$output" ''
}

@test "an unknown accelerator: its tracks are named, with the option that declares them" {
    run -0 figures unknown-accelerator.json finding,detail,advice evcheck
    contains "$output" "2 events of category 'gpu_op' in process 'DEVICE<node>Intel GPU"
    contains "$output" "trace2ev --device-work 'cat == \"gpu_op\"'"
    [[ $output != *CUDA* && $output != *'on the CPU'* ]]
    same "$(work unknown-accelerator.json class,device,dur_ns --device-work 'cat == "gpu_op"')" \
        $'compute 0 100000\nmemory 0 600000000000'

    { process_name 9 'NPU 0' && event "a'b" k 10 5 '' 9 1; } | trace >process.json
    contains "$(figures process.json advice evcheck)" "--device-work 'pid == 9'"
    { event gpu outer 10 50 && event gpu inner 20 5; } | trace >host.json
    run -0 trace2ev host.json -o t.ev
    same "$output" ''
}

@test "--device-work: devices, streams and arrows, and conditions that cannot serve" {
    {
        event cpu_op op 0 9
        arrow s 1 5 41 41 && arrow f 1 10 900 1
        event x first 10 5 '' 900 1
        event y second 20 5 '' 800 2
        event x stated 30 5 '"device": 6, "stream": 3' 900 1
        event z left 40 5 '' 900 1
    } | trace >t.json
    same "$(work t.json name,device,stream,op --device-work 'cat == "x"' --device-work 'pid == 800')" \
        $'first 0 1 op\nsecond 1 2 \nstated 6 3 '
    run -0 trace2ev --device-work 'cat == "w"' t.json -o t.ev
    contains "$output" 'matches no span'
    run -2 trace2ev --device-work 'step == 1' t.json -o t.ev
    run -2 trace2ev --device-work 'cat ==' t.json -o t.ev
}

@test "counters: memory records with a duration, a copy's direction, and a device's own" {
    contains "$(figures memory-as-x.json counter,max evcounter --summary)" 'memory allocated 1048576'
    contains "$(figures memory-as-x.json kind,dur_ns evcat)" 'instant 0'
    contains "$(figures monitor-copy.json counter,max evcounter --summary)" 'copy HtoD 10'
    contains "$(figures hw-counters.json device,counter,max evcounter --summary)" '1 sm_active 4'
}

@test "flop: packed sequences are not taken for one, and newer operators have a formula" {
    same "$(figures packed-attention.json flop evkern --flops)" 4294967296
    same "$(figures no-formula.json flop evkern --flops | xargs)" \
        '8589934592 2147483648 603979776 536870912 2147483648'
}

@test "arrows and merged processes give the same stream whatever the threads and memory" {
    awk 'BEGIN {
        print "["
        for (pid = 1; pid <= 2; pid++) for (i = 1; i <= 15000; i++) {
            host = "\"pid\":" pid ",\"tid\":1,\"ts\":" i * 10
            device = "\"pid\":0,\"tid\":7,\"ts\":" i * 10 + 5
            print "{\"ph\":\"X\",\"cat\":\"cuda_runtime\"," host ",\"dur\":2,\"args\":{\"correlation\":" i "}},"
            print "{\"ph\":\"s\",\"id\":" i "," host "},{\"ph\":\"f\",\"id\":" i "," device "},"
            print "{\"ph\":\"X\",\"cat\":\"kernel\"," device ",\"dur\":2" (i % 2 ? "" : ",\"args\":{\"correlation\":" i "}") "},"
        } }' >t.json
    trace2ev -q -j 1 t.json -o one.ev
    trace2ev -q -j 3 --memory 16M t.json | cmp - one.ev
    same "$(evlaunch -q one.ev | columns rank,launches,delay_total_ns)" \
        $'0 15000 45000000\n1 15000 45000000'
}
