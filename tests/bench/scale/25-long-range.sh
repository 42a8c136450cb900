# shellcheck shell=bash
growth_of_pipeline 'one range over six million events' long-range 2000000
