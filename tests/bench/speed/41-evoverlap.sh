# shellcheck shell=bash
use_saved_job
timed 'evoverlap on the saved job' 0.10 'evoverlap job.ev'
