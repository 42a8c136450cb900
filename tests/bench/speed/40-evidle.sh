# shellcheck shell=bash
use_saved_job
timed 'evidle on the saved job' 0.06 'evidle job.ev'
