# shellcheck shell=bash
growth_of_pipeline '100,000 threads' threads 100000
