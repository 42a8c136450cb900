# shellcheck shell=bash
count=$(scaled 2300000)
use_output_of vendor_trace rocprof-json "$count"
timed 'simulated rocprofv3 JSON' 1.0 "$PIPELINE"
agree "$(cell compute_ns)" "$((2000 * count))"
