# shellcheck shell=bash
need jq
use_first_rank
MEMORY=any timed 'peer: jq, idle time of one rank' - "jq -r -f \"\$BENCH/peers/idle.jq\" *.json"
agree_with_evidle
