# shellcheck shell=bash
use_saved_job
timed 'evfilter --kind kernel, saved job' 0.10 'evfilter --kind kernel job.ev >/dev/null'
