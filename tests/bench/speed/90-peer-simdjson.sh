# shellcheck shell=bash
need simdjson_kernels
use_saved_job
MEMORY=any timed 'peer: simdjson, parse only, 1 thread' - 'simdjson_kernels *.json'
agree "$(<"$WORK/answer")" "$(evfilter --kind kernel job.ev | evcat -q --json | wc -l)"
