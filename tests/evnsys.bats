#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr
load common
load nsight

# copy CALL NAME TS BYTES CORRELATION [CAT]
copy() {
    event cuda_runtime "$1" "$3" 1 "\"correlation\": $5"
    event "${6:-gpu_memcpy}" "$2" $(($3 + 1)) 2 \
        "\"device\": 0, \"context\": 3, \"stream\": 7, \"bytes\": $4, \"correlation\": $5" 0 7
}

rows() {
    evnsys -q --csv "$1" run.ev | tail -n +2
}

@test "a summary has the vendor's columns, and rounds a tie upward" {
    { kernel a 0 0.001 && kernel a 1 0.001 && kernel a 2 0.001 && kernel a 3 0.002 &&
        kernel 'b<1, 2>' 4 0.005; } | trace | trace2ev -o run.ev
    same "$(evnsys --csv gpukernsum <run.ev)" \
        'Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name
50.0,5,1,5.0,5.0,5,5,0.0,"b<1, 2>"
50.0,5,4,1.3,1.0,1,2,0.5,a'
}

@test "the rules about copies pick what blocks the host" {
    {
        copy cudaMemcpyAsync 'Memcpy HtoD (Pageable -> Device)' 0 2000000 1
        copy cudaMemcpyAsync 'Memcpy HtoD (Pinned -> Device)' 10 2000000 2
        copy cudaMemcpy 'Memcpy HtoD (Pageable -> Device)' 20 64000 3
        copy cudaMemcpy 'Memcpy DtoH (Device -> Pinned)' 30 8000 4
        copy cudaMemset 'Memset (Pinned)' 40 1000 5 gpu_memset
        copy cudaMemset 'Memset (Device)' 50 1000 6 gpu_memset
        event cuda_runtime cudaDeviceSynchronize 60 5
        event cuda_runtime cudaEventSynchronize 70 5
    } | trace | trace2ev -o run.ev
    same "$(rows cuda_memcpy_async)" 2000,1000,Pageable,Device,2.000,41,0,3,,7,cudaMemcpyAsync
    same "$(rows cuda_memcpy_sync)" 2000,31000,Device,Pinned,0.008,41,0,3,,7,cudaMemcpy
    same "$(rows cuda_memset_sync)" 2000,41000,Pinned,0.001,41,0,3,,7,cudaMemset
    same "$(rows cuda_api_sync)" 5000,60000,41,41,cudaDeviceSynchronize
    same "$(rows cuda_gpu_mem_size_sum | cut -d , -f 1,2,8)" '4.064,3,[CUDA memcpy Host-to-Device]
0.008,1,[CUDA memcpy Device-to-Host]
0.002,2,[CUDA memset]'
}

@test "gaps and low use follow their options, with advice on a terminal" {
    { kernel a 0 1000 && kernel a 2000 1000 && kernel a 5000 1000 && kernel a 9000 1000; } |
        trace | trace2ev -o run.ev
    same "$(rows gpu_gaps:gap=1)" $'1,3000000,6000000,,0,\n2,2000000,3000000,,0,'
    same "$(rows gpu_time_util:chunks=5:threshold=50)" 1,0.0,2000000,6000000,,0,
    same "$(rows gpu_time_util:chunks=5:threshold=51)" 1,40.0,10000000,0,,0,
    run -0 evnsys gpu_gaps:gap=0:rows=1 run.ev --format table
    contains "$output" 'the worst 1 of 3 rows'
    contains "$output" 'evidle says what it waited for'
    run -0 evnsys gpu_gaps run.ev
    contains "$output" 'gpu_gaps has no rows: no device has a gap that long; the longest is 3.00 ms'
}

@test "the profiler's own flush is no gap, and a backtrace row is no second call" {
    nsys_export run.sqlite <<END
INSERT INTO StringIds VALUES (5, 'CUDA profiling data flush overhead'), (6, 'cudaLaunchKernel'), (7, 'MPI_Barrier');
CREATE TABLE PROFILER_OVERHEAD (start, end, globalTid, nameId);
INSERT INTO PROFILER_OVERHEAD VALUES (3000, 3600, $(thread 50 51), 5), (8000, 9000, $(thread 50 51), 5);
INSERT INTO K_RUNTIME VALUES (3120, 3380, 67, $(thread 50 51), 2, 6);
CREATE TABLE MPI_COLLECTIVES_EVENTS (start, end, globalTid, textId);
INSERT INTO MPI_COLLECTIVES_EVENTS VALUES (10, 20, $(thread 50 51), 7);
END
    trace2ev run.sqlite -o run.ev
    same "$(rows gpu_gaps:gap=0)" 1,400,3600,50,1,1
    same "$(rows cuda_api_sum | cut -d , -f 2,3,9 | tail -n 1)" 250,1,cudaLaunchKernel
    same "$(rows nvtx_sum | cut -d , -f 9,10)" PushPop,:step
    same "$(rows mpi_event_sum | cut -d , -f 2,9,10)" 10,collectives,MPI_Barrier
}

@test "--all writes what each report prints, in the least memory" {
    trace2ev "$ROOT/examples/job" -o run.ev
    evnsys -q --all -o out --memory 16M run.ev
    files=(out_*.csv)
    same "${#files[@]}" 30
    for file in "${files[@]}"; do
        report=${file#out_}
        evnsys -q --csv "${report%.csv}" run.ev | cmp - "$file"
    done
}

@test "every report, given back to trace2ev, is refused as a summary" {
    trace2ev "$ROOT/examples/job" | evnsys -q --all -o out
    for file in out_*.csv; do
        run -1 trace2ev "$file" -o run.ev
        contains "$output" 'this is a summary from nsys stats'
    done
}

@test "an unknown report or option is refused by name" {
    while IFS='|' read -r words message; do
        # shellcheck disable=SC2086 # the words are arguments
        run -2 evnsys $words </dev/null
        contains "$output" "$message"
    done <<'END'
wddm_queue_sum|wddm_queue_sum is about the display driver of Windows
dx12_mem_ops|dx12_mem_ops is about the display driver of Windows
vram_sum|no report 'vram_sum'; it has cuda_gpu_kern_sum, cuda_api_sum
|no report is named
cuda_gpu_kern_sum:base|has no option 'base'
gpu_time_util:chunks=0|'chunks=0' is not valid
--all|-o PREFIX
END
}

@test "corpus: every report that Nsight Systems wrote is reproduced" {
    need_corpus
    need_part sqlite
    for expected in "$CORPUS"/nsight/expected/*.csv; do
        IFS=. read -r capture report variant _ <<<"${expected##*/}"
        case $variant in
        gap1ms) report+=:gap=1:rows=-1 ;;
        t90_c100) report+=:threshold=90:chunks=100:rows=-1 ;;
        esac
        [ -f "$capture.ev" ] || trace2ev "$CORPUS/nsight/$capture.sqlite" -o "$capture.ev"
        evnsys -q --csv "$report" "$capture.ev" >actual
        if [ "$capture.$report" = saxpy-mpi-2022.cuda_api_sum ]; then
            # The vendor also lists each function's backtrace rows, which are longer and so come first.
            diff <(cut -d , -f 2- actual) <(tac "$expected" | awk -F , '!seen[$9]++' | tac | cut -d , -f 2-)
        else
            diff <(sort actual) <(sort "$expected")
            diff <(cut -d , -f 1 actual) <(cut -d , -f 1 "$expected")
        fi
    done
}

@test "corpus: every projection that Nsight Systems wrote is reproduced" {
    need_corpus
    need_part sqlite
    for expected in "$CORPUS"/nsight/projections/*.csv; do
        IFS=. read -r capture report _ <<<"${expected##*/}"
        [ -f "$capture.ev" ] || trace2ev "$CORPUS/nsight/$capture.sqlite" -o "$capture.ev"
        evnsys -q --csv "$report" "$capture.ev" | diff - <(grep . "$expected")
    done
}

made_up_export() {
    need_part sqlite
    sqlite3 -bail run.sqlite <"$DATA/nsys-reports.sql"
    trace2ev -q run.sqlite -o run.ev
}

@test "ranges, directives, paging and markers are summed as the vendor's tool sums them" {
    made_up_export
    evfilter --drop-args run.ev | evnsys -q --all -o out
    sed -i '1s/"//g' out_um_sum.csv # a heading that begins with a space is quoted
    for expected in "$DATA"/nsys-reports/*.csv; do
        diff "out_${expected##*/}" "$expected"
    done
    run -0 evnsys unifiedmemory:rows=1 run.ev
    contains "$output" 'the first 1 of 4 rows'
    [[ $output == *0x7F00000AB000* && $output != *0x7F0000001000* ]]
}

@test "markers, directives and page faults are not device work" {
    made_up_export
    same "$(evidle -q run.ev | columns device,compute_ns)" $'0 667\n1 800'
    run -0 evnsys vulkan_gpu_marker_sum run.ev
    contains "$output" 'the table VULKAN_WORKLOAD holds device events'
}

@test "a projection says what it cannot see" {
    made_up_export
    run -0 evnsys cuda_kern_exec_sum run.ev
    contains "$output" 'cuda_kern_exec_sum leaves out work whose runtime call is not recorded (1 in all)'
    evfilter --kind kernel run.ev -o kernels.ev
    for report in nvtx_gpu_proj_sum nvtx_kern_sum; do
        run -0 evnsys $report kernels.ev
        contains "$output" "so $report may miss work that a range launched"
    done
    same "$(evnsys -q cuda_kern_exec_sum kernels.ev)" "$(evnsys -q cuda_kern_exec_sum run.ev)"
    evfilter --kind memcpy run.ev -o copies.ev
    run -0 evnsys um_total_sum copies.ev
    contains "$output" 'so um_total_sum may miss page faults or migrations'
}

@test "PyTorch's annotations are projected too, each rank's on its own work" {
    for rank in 0 1; do
        { event user_annotation fwd 0 10 && launch 1 1 1 && kernel a $((20 + 100 * rank)) $((3 + rank)) 1; } |
            trace $rank >rank$rank.json
    done
    trace2ev rank0.json rank1.json | evmerge -o run.ev
    same "$(rows nvtx_gpu_proj_sum | cut -d , -f 1-5,11)" :fwd,PushPop,7000,20000,2,2
    same "$(rows nvtx_kern_sum | cut -d , -f 1-7,13)" :fwd,PushPop,41,41,2,2,7000,a
    run -0 evnsys openmp_sum run.ev
    contains "$output" 'the input has no OpenMP events; record with --trace=openmp'
}

@test "every runtime's waits for a stream or a device are listed" {
    { event cuda_runtime hipDeviceSynchronize 0 5 && event cuda_driver cuStreamSynchronize 10 4 &&
        event cuda_runtime hipEventSynchronize 20 3; } | trace | trace2ev -o run.ev
    same "$(rows cuda_api_sync | cut -d , -f 5)" $'hipDeviceSynchronize\ncuStreamSynchronize'
}

@test "a rule gives no all-clear on what was not recorded" {
    event gpu_memcpy 'Memcpy HtoD (Pageable -> Device)' 0 2 '"device": 0, "stream": 7' 0 7 | trace |
        trace2ev -o run.ev
    for rule in cuda_memcpy_async cuda_memcpy_sync; do
        run -0 --separate-stderr evnsys $rule run.ev
        same "$stderr" "evnsys: warning: $rule leaves out work whose runtime call is not recorded (1 in all)"
    done
    run -0 evnsys cuda_api_sync run.ev
    contains "$output" 'the input has no runtime or driver calls'

    copy hipMemcpyAsync 'Memcpy HtoD (Host -> Device)' 0 2000000 1 | trace | trace2ev -o run.ev
    run -0 --separate-stderr evnsys cuda_memcpy_async run.ev
    same "$stderr" 'evnsys: warning: cuda_memcpy_async leaves out work whose kind of memory is not recorded (1 in all)'

    copy MemcpyD2H MemcpyD2H 0 8000 1 | trace | trace2ev -o run.ev
    same "$(rows cuda_memcpy_sync)" ''

    launch 0 1 1 | trace | trace2ev -o run.ev
    run -0 evnsys gpu_gaps run.ev
    contains "$output" 'the input has no device work'
}

@test "a rule warns of a filter that took what it needs, and of no other" {
    { kernel a 0 10 && copy cudaMemcpyAsync 'Memcpy HtoD (Pageable -> Device)' 20 9 1 &&
        event cuda_runtime cudaDeviceSynchronize 30 5 && kernel a 40 10; } | trace | trace2ev -o run.ev
    evfilter --kind kernel run.ev -o kernels.ev
    for rule in cuda_api_sync cuda_memcpy_async gpu_gaps:gap=0 cuda_api_sum; do
        run -0 evnsys $rule --format table kernels.ev
        contains "$output" 'a filter upstream removed'
        [[ $output != *'has no rows'* && $output != *'evidle says'* ]]
    done
    evfilter --kind kernel,memcpy run.ev -o work.ev
    for report in cuda_memcpy_async gpu_gaps:gap=0 cuda_gpu_kern_sum; do
        same "$(evnsys $report work.ev 2>&1)" "$(evnsys $report run.ev)"
    done
}

@test "advice to pin memory is only for pageable memory" {
    copy cudaMemcpy 'Memcpy DtoH (Device -> Pinned)' 0 8000 1 | trace | trace2ev -o run.ev
    contains "$(evnsys cuda_memcpy_sync --format table run.ev | xargs)" 'asynchronous where the host'
    copy cudaMemcpy 'Memcpy DtoH (Device -> Pageable)' 0 8000 1 | trace | trace2ev -o run.ev
    contains "$(evnsys cuda_memcpy_sync --format table run.ev | xargs)" 'pin the pageable buffers'
}

@test "copies have the vendor's labels" {
    { copy cudaMemcpy 'Memcpy HtoA (Pageable -> Array)' 0 3000 1 &&
        copy cudaMemcpy 'Memcpy Unified DtoH (Managed -> Managed)' 10 2000 2 &&
        copy cudaMemcpy 'Memcpy DtoH (Device Static -> Pinned)' 20 1000 3; } | trace | trace2ev -o run.ev
    same "$(rows cuda_gpu_mem_size_sum | cut -d , -f 8)" '[CUDA memcpy Host-to-Array]
[CUDA memcpy Unified Device-to-Host]
[CUDA memcpy Device-to-Host]'
    same "$(rows cuda_memcpy_sync | tail -n 1 | cut -d , -f 3)" 'Device Static'
}

@test "no report needs the arguments" {
    inputs=("$ROOT/examples/job")
    [ ! -d "$CORPUS" ] || inputs+=("$CORPUS"/nsight/*.sqlite)
    for input in "${inputs[@]}"; do
        [[ $input != *.sqlite ]] || need_part sqlite
        trace2ev -q "$input" -o run.ev
        evnsys -q --all -o whole run.ev
        evfilter --drop-args run.ev | evnsys -q --all -o bare
        for file in whole_*.csv; do cmp "$file" "bare_${file#whole_}"; done
    done
}
