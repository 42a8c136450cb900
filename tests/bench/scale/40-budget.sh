# shellcheck shell=bash
use job
expected=$(trace2ev -q ./*.json | evmerge -q | md5sum)
MEMORY=16 timed 'the pipeline at --memory 16M' - \
    'trace2ev --memory 16M *.json | evmerge --memory 16M | evidle --memory 16M'
agree "$(trace2ev -q --memory 16M ./*.json | evmerge -q --memory 16M | md5sum)" "$expected"
timed 'the pipeline at -j1' - 'trace2ev -j1 *.json | evmerge -j1 | evidle -j1'
agree "$(trace2ev -q -j1 ./*.json | evmerge -q -j1 | md5sum)" "$expected"
