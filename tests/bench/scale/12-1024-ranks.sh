# shellcheck shell=bash
ranks=$(scaled 1024)
use 1024-ranks simulate --ranks "$ranks" --mb 1 .
per_byte "$ranks ranks of 1 MB, ulimit -n 64" 1.3 "ulimit -n 64; $PIPELINE"
agree "$(cell rank)" "$(seq 0 $((ranks - 1)))"
per_byte 'the same into evreport' - 'trace2ev *.json | evmerge | evreport'
share 'the size of that page' "$(wc -c <"$WORK/answer") / 1e6" 5 MB
