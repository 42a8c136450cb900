# shellcheck shell=bash
growth_of_pipeline 'five million distinct names' names 5000000
