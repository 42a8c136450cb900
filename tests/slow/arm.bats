#!/usr/bin/env bats
# Run by `make test-arm`, which builds the programs for aarch64 first.
load ../common

# arm PROGRAM [ARG...]: PROGRAM is relative to the cross build.
arm() {
    qemu-aarch64 -L /usr/aarch64-linux-gnu "$BUILD/arm/$1" "${@:2}"
}

# same_as_native FILE...: each scanner gives the native stream and status.
same_as_native() {
    local file scanner expected actual
    for file; do
        expected=$(trace2ev -q "$file" 2>/dev/null | cksum; echo "${PIPESTATUS[0]}") || true
        for scanner in ${SCANNERS:-neon}; do
            actual=$(EVTOOLS_SCANNER=$scanner arm bin/trace2ev -q "$file" 2>/dev/null | cksum
                echo "${PIPESTATUS[0]}") || true
            same "$file $scanner $actual" "$file $scanner $expected"
        done
    done
}

@test "the NEON scanner agrees with the general parser" {
    run -0 arm tests/unit/scanner_test
    contains "$output" 'neon matched'
}

@test "numbers and the sorter" {
    run -0 arm tests/unit/number_test
    run -0 arm tests/unit/sorter_test
}

@test "streams" {
    for check in cuts flips lost-lines concatenation resets versions; do
        run -0 arm tests/unit/stream_test "$check"
    done
}

@test "trace2ev writes the native bytes for the examples and for odd files" {
    SCANNERS='neon portable jsmn' same_as_native "$ROOT"/examples/job/*.json
    same_as_native "$DATA"/odd/*.json*
}

@test "trace2ev writes the native bytes for real traces" {
    need_corpus
    mapfile -t traces < <(find -L "$CORPUS/pytorch" -name '*.json*' -size -1000k)
    [ ${#traces[@]} -gt 0 ]
    same_as_native "${traces[@]}"
}

@test "the main pipeline gives the native figures" {
    arm bin/trace2ev -z "$ROOT"/examples/job/*.json | arm bin/evmerge | arm bin/evidle >arm.tsv
    trace2ev "$ROOT"/examples/job/*.json | evmerge | evidle | diff - arm.tsv
}
