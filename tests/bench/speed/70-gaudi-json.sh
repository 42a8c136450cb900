# shellcheck shell=bash
count=$(scaled 240000)
use_output_of vendor_trace gaudi-json "$count"
timed 'simulated Gaudi JSON' 1.0 "$PIPELINE"
agree "$(cell compute_ns)" "$((2000 * count))"
