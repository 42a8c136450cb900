/* The spans of unknown kind that may be an accelerator's work. */
#ifndef FORMAT_INGEST_LIKELY_WORK_H
#define FORMAT_INGEST_LIKELY_WORK_H

#include "format/ingest/state.h"

/* Starts zeroed. */
struct likely_work {
    struct unknown_spans *by_track;
};

/* What else the source has. */
enum known_work {
    KNOWS_NO_WORK,
    KNOWS_ONLY_TRANSFERS,
    KNOWS_KERNELS,
};

/* Takes the records of kind EV_OTHER. */
void likely_work_see(struct likely_work *likely, struct ingest *ingest,
                     const struct record *record);
/* Adds a note if their arguments put them on a device or, where no kernel is known, the names of
 * their tracks or categories suggest one. Beside known work it is a doubt, as figures follow. */
void likely_work_note(const struct likely_work *likely, struct ingest *ingest,
                      struct ev_source *source, enum known_work known);
/* Leaves it empty and usable. */
void likely_work_free(struct likely_work *likely);

#endif
