# shellcheck shell=bash
count=$(scaled 3700000)
use_output_of vendor_trace rocprof-csv "$count"
timed 'simulated rocprofv3 CSV' 3.0 "$PIPELINE"
agree "$(cell compute_ns)" "$((2000 * count))"
