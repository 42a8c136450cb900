#!/usr/bin/env bats
load common

# One step. Thread 42 runs the backward pass, and process 43 has nothing to do with either.
small_job() {
    {
        event user_annotation 'ProfilerStep#3' 0 100
        event user_annotation forward 5 35
        event cpu_op outer 10 20 '"Input Dims": [[8, 8]], "Sequence number": 5'
        event cpu_op inner 12 10 '"Input Dims": [[4]]'
        launch 14 2 1
        event cpu_op beside 12 10 '' 43 43
        event user_annotation backward 50 40
        event cpu_op grad 55 10 '' 41 42
        launch 56 2 2 42
        event user_annotation reduce 70 10 '' 41 42
        launch 72 2 3 42
        launch 95 2 4
        kernel early 55.5 4 2
        kernel ncclKernel 75 10 3 20 1
        event gpu_memcpy copy 98 6 '"device": 0, "stream": 7, "correlation": 4' 0 7
        kernel late 5000 30 1
    } | trace "${1:-0}" | trace2ev -q
}

kept() {
    evfilter -q "$@" job.ev | evcat -q | columns name | paste -sd ' '
}

@test "each condition keeps what it names, and they combine with and" {
    small_job >job.ev
    same "$(kept --kind kernel,memcpy)" "early ncclKernel copy late"
    same "$(kept --class comm,memory)" "ncclKernel copy"
    same "$(kept --device 1)" "ncclKernel"
    same "$(kept --stream 0-7)" "early copy late"
    same "$(kept --cat '^cpu_')" "outer inner beside grad"
    same "$(kept --name 'er$')" "outer inner"
    same "$(kept --step 3 --kind op)" "outer inner grad"
    same "$(kept --min-dur 30us --max-dur 40us)" "forward backward late"
    same "$(kept --kind kernel --stream 7 --max-dur 4us)" "early"
}

@test "-v keeps exactly the rest" {
    small_job >job.ev
    evcat -q job.ev | tail -n +2 | sort >all
    for conditions in '--kind kernel' '--kind kernel --stream 7' '--class comm' '--rank 1' \
        '--under backward' '--under outer --kind kernel' '--from 20us --to 60us'; do
        # shellcheck disable=SC2086
        same "$(for flag in -q -v; do
            evfilter -q $flag $conditions job.ev | evcat -q | tail -n +2
        done | sort)" "$(cat all)"
    done
}

@test "a window is half open, and holds an instant at its start" {
    {
        kernel before 100 10
        kernel across 105 10
        kernel first 110 0
        kernel last 120 0
        kernel after 120 5
    } | trace | trace2ev -q >job.ev
    same "$(kept --from 10us --to 20us)" "across first"
    same "$(kept --from 20us)" "after last"
}

@test "--clip trims, restores the order, and keeps launch times and the origin" {
    small_job >job.ev
    same "$(evfilter --from 57us --to 77us --clip job.ev | evcat -q |
        columns name,start_ns,dur_ns,launch_ns | sed 's/ $//')" "ProfilerStep#3 57000 20000
backward 57000 20000
grad 57000 8000
early 57000 2500 56000
cudaLaunchKernel 57000 1000
reduce 70000 7000
cudaLaunchKernel 72000 2000
ncclKernel 75000 2000 72000"
    { kernel short 0 12 0 1 && kernel long 5 20 0 2; } | trace | trace2ev -q >job.ev
    same "$(kept --from 10us --clip)" "long short"
}

@test "--clip holds more events than fit in memory or in the stream's table" {
    awk 'BEGIN { for (i = 0; i < 30000; i++)
        printf "{\"ph\":\"X\",\"cat\":\"cpu_op\",\"name\":\"op%d\",\"pid\":1,\"tid\":1,\"ts\":%d,\"dur\":50000},\n", i, i }' |
        trace | trace2ev -q >job.ev
    evfilter --memory 16M --from 40ms --clip job.ev | evcat -q | columns name,start_ns,dur_ns >got
    awk 'BEGIN { for (i = 29999; i >= 0; i--) print "op" i, 40000000, (10000 + i) * 1000 }' | cmp - got
}

@test "--under reaches any depth, and work that starts long after or just before its launch" {
    small_job >job.ev
    same "$(kept --under '^forward$')" "forward outer inner cudaLaunchKernel late"
    same "$(kept --under outer --kind kernel)" "late"
    same "$(kept --under grad)" "grad early cudaLaunchKernel"
    same "$(kept --under late)" ""
}

@test "--under puts the backward pass under the ranges of the thread that holds the step" {
    small_job >job.ev
    same "$(kept --under backward)" \
        "backward grad early cudaLaunchKernel reduce cudaLaunchKernel ncclKernel"
    same "$(kept --under Step -v)" "beside"
}

@test "--under leaves out another thread's own longer range, and copes with spans that cross" {
    {
        event user_annotation 'ProfilerStep#1' 0 100
        event user_annotation loader 5 80 '' 41 42
        event user_annotation forward 10 30
        event cpu_op load 20 5 '' 41 42
        event cpu_op crossing 30 30
        event cpu_op within 32 2
        event cpu_op beyond 45 2
    } | trace | trace2ev -q >job.ev
    same "$(kept --under forward)" "forward within"
    same "$(kept --under crossing)" "crossing within beyond"
}

@test "--under knows the operator and range of work whose host events are gone" {
    small_job | evfilter --kind kernel >job.ev
    same "$(kept --under inner)" "late"
    same "$(kept --under 'backward|reduce')" "early ncclKernel"
}

@test "--under keeps ranks apart, merged or not" {
    small_job 0 >job.ev
    { launch 14 2 1 && kernel stray 20 1 1; } | trace 1 | trace2ev -q >>job.ev
    same "$(kept --under outer --kind kernel)" "late"
    evmerge job.ev -o merged.ev
    mv merged.ev job.ev
    same "$(kept --under outer --kind kernel)" "late"
}

@test "--under is exact when its sorts spill" {
    awk 'BEGIN { for (i = 1; i <= 40000; i++) {
        host = "{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"ts\":" i * 10
        if (i % 3 == 0) print host ",\"dur\":8,\"cat\":\"cpu_op\",\"name\":\"wanted\"},"
        print host ",\"dur\":6,\"cat\":\"cpu_op\",\"name\":\"inner\"},"
        print host ",\"dur\":4,\"cat\":\"cuda_runtime\",\"name\":\"cudaLaunchKernel\",\"args\":{\"correlation\":" i "}},"
        print "{\"ph\":\"X\",\"pid\":0,\"tid\":7,\"ts\":" 900000 - i ",\"dur\":1,\"cat\":\"kernel\",\"name\":\"k\",\"args\":{\"device\":0,\"stream\":7,\"correlation\":" i "}},"
    } }' | trace | trace2ev -q >job.ev
    evfilter --memory 16M --under wanted --kind kernel job.ev | evcat -q | columns correlation >got
    seq 39999 -3 3 | cmp - got
}

@test "--drop-args leaves no argument, not even an operator's, and changes no row" {
    small_job >job.ev
    evfilter --drop-args job.ev >bare.ev
    same "$(evcat -q bare.ev)" "$(evcat -q job.ev)"
    same "$(evcat -q --json bare.ev | jq -s 'map(.args // {} | length) | add')" 0
    evfilter --kind kernel job.ev >kernels.ev
    run -0 grep -ac 'Input Dims' kernels.ev
    run -1 grep -ac 'Input Dims' bare.ev
}

@test "--drop-args keeps a flow's id and a counter's values" {
    {
        echo '{"ph":"s","cat":"f","name":"f","pid":1,"tid":1,"ts":1,"id":77,"args":{"a":5,"b":1.5}},'
        echo '{"ph":"C","name":"c","pid":1,"tid":1,"ts":2,"args":{"bytes":9}},'
    } | trace | trace2ev -q | evfilter --drop-args | ev2chrome -q >out.json
    same "$(jq -c '.traceEvents[] | select(.kind) | [.real_id, .args]' out.json | paste -sd ' ')" \
        '[77,null] [null,{"bytes":9}]'
}

@test "without conditions the stream is unchanged" {
    { small_job 0 && small_job 1; } | evmerge >job.ev
    evfilter job.ev | cmp - job.ev
}

@test "--rank keeps every source, and the notes of the ranks that it keeps" {
    for rank in 0 1; do
        cat <<JSON | trace2ev -q
{"evtools":1,"traceEvents":[
{"ph":"M","name":"evtools_source","args":{"index":0,"source":"s","rank":$rank,"flags":0,"world_size":2,"origin_ns":"7"}},
{"ph":"M","name":"evtools_note","args":{"index":0,"code":"c","severity":2,"count":1,"text":"doubt$rank"}}]}
JSON
    done >job.ev
    facts() {
        evfilter -q "$@" job.ev | ev2chrome -q |
            jq -r '.traceEvents[].args | .rank // (select(.code == "c") | .text)' | paste -sd ' '
    }
    same "$(facts --rank 1)" "0 1 doubt1"
    same "$(facts --rank 1 -v)" "0 doubt0 1"
    same "$(facts --rank 1 --kind op -v)" "0 doubt0 1 doubt1"
}

@test "an empty result is a success, and is explained" {
    small_job >job.ev
    run -0 evfilter --step 9 job.ev -o none.ev
    contains "$output" "none of the 16 events was kept"
    same "$(evcat -q none.ev | columns name)" ""
}

@test "options that contradict each other are refused" {
    small_job >job.ev
    for options in '--clip' '--clip -v --to 1s' '--from 2s --to 1s' '--min-dur 2s --max-dur 1s' \
        '--kind kernels' '--name (' '--from 5' '--to 1500000h'; do
        # shellcheck disable=SC2086
        run -2 evfilter $options job.ev -o out.ev
        [ ! -e out.ev ]
    done
}

@test "a cut stream fails, unless --partial is given" {
    small_job | head -n -1 >cut.ev
    for option in --kind=kernel --under=outer; do
        run -1 evfilter "$option" cut.ev -o out.ev
        contains "$output" "stops before its end record"
        contains "$(evfilter -q --partial "$option" cut.ev | evcat -q | columns name)" late
    done
}
