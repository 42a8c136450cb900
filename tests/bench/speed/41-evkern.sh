# shellcheck shell=bash
use_saved_job
timed 'evkern on the saved job' 0.10 'evkern job.ev'
