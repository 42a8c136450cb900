# shellcheck shell=bash
growth_of_pipeline 'a million launches, kernels late' late-kernels 1000000
