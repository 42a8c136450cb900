# shellcheck shell=bash
# For the suites of the readers of text from CPU and MPI tools. Their fuzz seeds are simulated files.
SEEDS=$ROOT/tests/fuzz/seeds
export SEEDS

# build_workload [FLAG...]: without sanitizers, which cannot run under a tracer.
build_workload() {
    "${CC:-cc}" -O0 -fno-omit-frame-pointer -pthread "$@" -o workload "$ROOT/tests/helpers/workload.c"
}

# events COLUMNS: of the trace on standard input.
events() {
    trace2ev -q | evcat -q | columns "$1"
}

# reads_however_saved FILE
reads_however_saved() {
    local expected variant
    expected=$(trace2ev -q <"$1" | evcat -q --json)
    [ -n "$expected" ]
    sed 's/$/\r/' "$1" >crlf
    { printf '\xef\xbb\xbf'; cat "$1"; } >bom
    { echo; sed G "$1"; } >blank-lines
    iconv -f UTF-8 -t UTF-16 "$1" >utf-16
    gzip <"$1" >packed
    for variant in crlf bom blank-lines utf-16 packed; do
        echo "$variant"
        same "$(trace2ev -q <"$variant" | evcat -q --json)" "$expected"
    done
}

# refuses_cut FILE LINE: the file, up to the middle of that line, which --partial accepts.
refuses_cut() {
    awk -v last="$2" 'NR < last; NR == last { printf "%s", substr($0, 1, length($0) / 2) }' "$1" >cut.txt
    run -1 trace2ev cut.txt -o cut.ev
    # shellcheck disable=SC2154
    contains "$output" "cut.txt: line $2: the trace is cut short"
    run -0 trace2ev --partial cut.txt -o cut.ev
    contains "$output" "cut at line $2"
}
