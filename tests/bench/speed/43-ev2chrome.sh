# shellcheck shell=bash
use_saved_job
timed 'ev2chrome on the saved job' 0.60 'ev2chrome job.ev >/dev/null'
