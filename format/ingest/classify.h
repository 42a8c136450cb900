/* What names say about an event, whichever profiler recorded it. */
#ifndef FORMAT_INGEST_CLASSIFY_H
#define FORMAT_INGEST_CLASSIFY_H

#include "format/ingest/ingest.h"

/* Fills in the class of device work, unless it has one that no option overrides. */
void classify_work(struct ev_shape *shape, const struct ingest_options *options);
/* Flags the calls that launch, wait or capture. */
void classify_call(struct ev_shape *shape);
/* Flags a step marker, and makes a ProfilerStep a range. Returns its number, or EV_NONE. */
int64_t classify_step(struct ev_shape *shape, const struct ingest_options *options);

#endif
