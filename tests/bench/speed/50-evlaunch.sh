# shellcheck shell=bash
use_saved_job
timed 'evlaunch on the saved job' 0.30 'evlaunch job.ev'
