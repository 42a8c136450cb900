# shellcheck shell=bash
use_saved_job
timed 'ev2flame on the saved job' 0.30 'ev2flame job.ev'
timed 'ev2flame --host, saved job' 0.30 'ev2flame --host job.ev'
