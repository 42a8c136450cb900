#!/usr/bin/env bats
load common

@test "every fuzz target passes its seeds" {
    for source in "$ROOT"/tests/fuzz/*_fuzz.c; do
        target=$(basename "$source" _fuzz.c)
        echo "$target"
        run -0 "$BUILD/tests/fuzz/${target}_replay" "$ROOT/tests/fuzz/seeds/$target"/*
    done
}
