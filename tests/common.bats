#!/usr/bin/env bats
load common

@test "the spilling sort agrees with the one in memory" {
    run -0 sorter_test
}

@test "numbers convert exactly" {
    run -0 number_test
}
