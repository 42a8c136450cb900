#!/usr/bin/env bats
load common

@test "the spilling sort agrees with the one in memory" {
    run -0 sorter_test
}

@test "a thread is spare only within what -j allows" {
    run -0 threads_test
}

@test "numbers convert exactly" {
    run -0 number_test
}

@test "UTF-16 keeps its pairs of surrogates, and reads with lone ones and when cut" {
    run -0 utf16_test
}

@test "the period finder recovers steps and invents none" {
    run -0 period_test
}
