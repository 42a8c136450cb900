/* Which step holds at each point of a sweep in stream order. The markers are read ahead of the
 * events, so an event that starts together with a step is in it, whichever comes first. */
#ifndef FORMAT_INGEST_STEPS_H
#define FORMAT_INGEST_STEPS_H

#include "format/ingest/nest.h"
#include "format/ingest/state.h"

struct process_steps {
    struct nest nest;
    uint64_t sweep; /* the one that `nest` and `numbered` belong to */
    int64_t numbered;
};

struct steps {
    struct ingest *ingest;
    struct process_steps *processes;
    struct nest any_process;
    const struct marker *next;
    uint64_t sweep;
    uint32_t count; /* steps begun; neighbouring markers of one number count once */
    int64_t last_step;
};

/* The tracks must be settled. */
struct steps steps_new(struct ingest *ingest);
void steps_free(struct steps *steps);
void steps_rewind(struct steps *steps);
void steps_open_next(struct steps *steps);

/* The step that contains a record's start: its number is the span's value. NULL if none does. */
static inline const struct span *steps_at(struct steps *steps, const struct record *record,
                                          const struct track *track)
{
    while (UNLIKELY(steps->next && steps->next->start_ns <= record->start_ns))
        steps_open_next(steps);
    struct process_steps *process = &steps->processes[track->process];
    struct nest *nest = &process->nest;

    if (ev_kind_in(record->kind, EV_DEVICE_KINDS))
        nest = &steps->any_process;
    else if (process->sweep != steps->sweep)
        return NULL;
    return nest_innermost(nest, record->start_ns + 1, record->start_ns + 1);
}

#endif
