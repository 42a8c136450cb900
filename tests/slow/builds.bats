#!/usr/bin/env bats
# The whole of `make test`, on other builds.
load ../common

# passes NAME VARIABLE=VALUE...
passes() {
    local make
    # Bats puts its own parts first on the PATH, where they would hide the command.
    make=(env -u MAKEFLAGS -u MAKELEVEL -u SUITES PATH="${PATH//"$BATS_LIBEXEC:"/}" make -s -C "$ROOT")
    "${make[@]}" -j "$(nproc)" BUILD="$BUILD/$1" CFLAGS="-O2 -Werror" "${@:2}" test 3>&- | grep -v '^ok'
}

@test "a build with clang passes its tests" {
    passes clang CC=clang
}

@test "a build without the optional libraries passes its tests" {
    passes core WITHOUT=all
    contains "$("$BUILD/core/bin/trace2ev" --version)" 'built with: -'
}
