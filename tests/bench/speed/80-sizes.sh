# shellcheck shell=bash
use_saved_job
use_gzipped_job
plain=$(trace2ev -q ./*.json | wc -c)
merged=$(evmerge -q job.ev | wc -c)
merged_z=$(evmerge -q -z job.ev | wc -c)
share 'size of the stream' "$plain / $BYTES" 0.1666 JSON
share 'size after evmerge' "$merged / $BYTES" 0.1666 JSON
share 'size with -z' "$(size job.ev) / $(size ./*.json.gz)" 1.25 .json.gz
share 'size after evmerge -z' "$merged_z / $(size ./*.json.gz)" 1.25 .json.gz
