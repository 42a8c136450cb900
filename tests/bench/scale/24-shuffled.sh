# shellcheck shell=bash
growth_of_pipeline 'six million events, shuffled' shuffled 2000000
