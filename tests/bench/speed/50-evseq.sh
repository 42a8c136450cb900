# shellcheck shell=bash
use_saved_job
timed 'evseq on the saved job' 0.30 'evseq job.ev'
