# shellcheck shell=bash
use 64-ranks simulate --ranks 64 --mb "$(scaled 160)" .
per_byte "64 ranks of $((BYTES / 64000000)) MB" 1.3 "$PIPELINE"
agree "$(cell rank)" "$(seq 0 63)"
