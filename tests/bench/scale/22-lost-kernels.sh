# shellcheck shell=bash
growth 'a million launches, kernels lost' lost-kernels 1000000 "$PIPELINE"
agree "$(cell compute_ns)" 2000
