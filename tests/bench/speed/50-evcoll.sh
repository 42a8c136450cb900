# shellcheck shell=bash
use_saved_job
timed 'evcoll on the saved job' 0.30 'evcoll job.ev'
timed 'evmerge --align on the saved job' - 'evmerge --align job.ev >/dev/null'
