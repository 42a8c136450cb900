# shellcheck shell=bash
use_saved_job
timed 'evcounter on the saved job' 0.30 'evcounter job.ev >/dev/null'
timed 'evcounter --summary, saved job' 0.30 'evcounter --summary job.ev'
