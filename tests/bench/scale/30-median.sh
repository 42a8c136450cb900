# shellcheck shell=bash
growth 'evkern: median of 100 million kernels' durations 100000000 'evkern *.json'
agree "$(cell median_ns)" "$((COUNT / 2)).5"
