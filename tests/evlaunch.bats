#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr
load common

# Three launches on stream 7, one that owns two kernels on stream 9, and a kernel with none.
save_job() {
    {
        event cpu_op aten::mm 0 9
        launch 0 2 1 && kernel gemm 10 10 1
        launch 3 2 2 && kernel gemm 20 1 2
        launch 6 2 3 && kernel relu 21 4 3
        launch 30 12 4 && kernel first 40 5 4 9 && kernel second 45 15 4 9
        kernel orphan 70 1
    } | trace 0 >job.json
    trace2ev job.json -o job.ev
}

@test "evlaunch counts launches, delays and the queue" {
    save_job
    run -0 --separate-stderr evlaunch job.ev
    same "$(columns launches,work,host_ns,short_kernels <<<"$output")" "4 5 18000 2"
    same "$(columns delay_total_ns,delay_median_ns,delay_max_ns <<<"$output")" "39000 8000.0 15000"
    same "$(columns span_ns,queue_max,queue_empty_ns,queue_full_ns <<<"$output")" "60000 3 24000 0"
    contains "$stderr" "1 of 6 pieces of device work have no recorded launch"
}

@test "a device is full while any of its queues is" {
    save_job
    same "$(evlaunch --queue-limit 2 job.ev | columns queue_full_ns)" 27000
    run -2 evlaunch --queue-limit 0 job.ev
}

@test "--by splits a device's row, and a launch still counts once" {
    save_job
    same "$(evlaunch --by stream job.ev | columns stream,launches,delay_median_ns,queue_max,queue_empty_ns)" \
        $'7 3 13000.0 3 4000\n9 1 1500.0 2 15000'
    same "$(evlaunch --by name job.ev | columns name,launches,work,host_ns,delay_total_ns)" \
        $'gemm 2 2 4000 23000\nrelu 1 1 2000 13000\nsecond 0 1 0 3000\nfirst 1 1 12000 0'
    same "$(evlaunch --by op --json job.ev | jq -c '[.op, .launches]')" $'["aten::mm",3]\n[null,1]'
    same "$(evlaunch --by op,name --top 1 job.ev | columns op,name)" "aten::mm gemm"
}

@test "--top lists the longest delays, or each of the longest calls once" {
    save_job
    same "$(evlaunch --top 2 job.ev | columns name,op,launch_ns,delay_ns)" \
        $'gemm aten::mm 3000 15000\nrelu aten::mm 6000 13000'
    same "$(evlaunch --top 2 --sort host job.ev | columns name,host_ns)" $'first 12000\ngemm 2000'
    run -2 evlaunch --sort host job.ev
}

@test "work that seems to start before its launch is never queued" {
    { kernel early 0 10 1 && launch 4 2 1; } | trace >a.json
    same "$(trace2ev a.json | evlaunch | columns launches,delay_total_ns,queue_max,queue_empty_ns)" \
        "1 0 0 10000"
}

@test "a trace without launches is explained" {
    kernel a 0 10 | trace >a.json
    trace2ev a.json -o a.ev
    run -0 --separate-stderr evlaunch --json a.ev
    same "$output" ""
    contains "$stderr" "no device work has a recorded launch"
}

@test "a queue that does not fit in memory gives the same figures" {
    awk 'BEGIN {
        for (i = 1; i <= 60000; i++) {
            printf "{\"ph\":\"X\",\"cat\":\"cuda_runtime\",\"name\":\"cudaLaunchKernel\",\"pid\":1,\"tid\":1,\"ts\":%d,\"dur\":1,\"args\":{\"correlation\":%d}},\n", i, i
            printf "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"k\",\"pid\":0,\"tid\":7,\"ts\":%d,\"dur\":1,\"args\":{\"device\":0,\"stream\":7,\"correlation\":%d}},\n", 100000 + 2 * i, i
        } }' | trace | trace2ev -o long.ev
    same "$(evlaunch --memory 16M long.ev | columns launches,queue_max,delay_median_ns)" \
        "60000 60000 129999500.0"
    same "$(evcounter --summary --memory 16M long.ev)" "$(evcounter --summary long.ev)"
    evcounter --memory 16M long.ev | cmp - <(evcounter long.ev)
}

@test "alexnet-sync has its known launches" {
    need_corpus
    same "$(trace2ev "$CORPUS/pytorch/alexnet-sync.json.gz" | evlaunch |
        columns launches,delay_total_ns,queue_max)" "98 39283000 18"
}
