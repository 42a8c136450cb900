/* POSIX extended regular expressions, matched against bytes. */
#ifndef COMMON_PATTERN_H
#define COMMON_PATTERN_H

#include "common/diag.h"
#include "common/str.h"

struct pattern;

/* NULL, with the reason in *error, if the expression is not valid. */
struct pattern *pattern_new(const char *expression, struct error *error);
/* Whether the pattern occurs anywhere in the text. Thread-safe, and slow: ask once per name. */
bool pattern_matches(const struct pattern *pattern, struct str text);
void pattern_free(struct pattern *pattern); /* takes NULL */

#endif
