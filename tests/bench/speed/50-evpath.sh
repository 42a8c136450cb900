# shellcheck shell=bash
use_saved_job
timed 'evpath on the saved job' 0.60 'evpath job.ev'
timed 'evpath --top on the saved job' - 'evpath --top 10 job.ev'
MEMORY=16 timed 'evpath at --memory 16M' - 'evpath --memory 16M job.ev'
