/* All that the report says in words, whatever its format. */
#ifndef TOOLS_EVREPORT_SUMMARY_H
#define TOOLS_EVREPORT_SUMMARY_H

#include "tools/evreport/findings.h"

/* The texts are prose. A list has a newline after each item. */
struct summary {
    struct buf title;
    struct buf overview;
    struct buf warnings; /* a list: what puts a figure in doubt, and then what was repaired */
    struct findings findings;
    const char *preamble;
    struct buf notes; /* a list: what the figures leave out */
    struct commands commands;
};

void summary_compose(struct summary *summary, const struct facts *facts, const struct cli *cli);
void summary_free(struct summary *summary);

#endif
