# shellcheck shell=bash
growth_of_pipeline 'six million events, reversed' reversed 2000000
