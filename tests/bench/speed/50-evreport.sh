# shellcheck shell=bash
use_saved_job
timed 'evreport on the saved job' - 'evreport job.ev >/dev/null'
MEMORY=16 timed 'evreport at --memory 16M' - 'evreport --memory 16M job.ev >/dev/null'
