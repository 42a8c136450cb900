# shellcheck shell=bash
use_saved_job
timed 'evdiff of the saved job and itself' 0.3 'evdiff job.ev job.ev'
