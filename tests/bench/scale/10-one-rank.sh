# shellcheck shell=bash
use one-rank simulate --ranks 1 --mb "$(scaled 10000)" .
per_byte "one rank of $((BYTES / 1000000)) MB" 1.3 "$PIPELINE"
from_file=$(cell idle_ns)
per_byte 'the same from a pipe' 2.6 'cat *.json | trace2ev | evmerge | evidle'
agree "$(cell idle_ns)" "$from_file"
per_byte 'the same into evreport' - 'trace2ev *.json | evmerge | evreport'
