/* Signs, met while linking, that a valid trace would give wrong figures. */
#ifndef FORMAT_INGEST_HEALTH_H
#define FORMAT_INGEST_HEALTH_H

#include "format/ingest/likely_work.h"

struct health_watch {
    struct ingest *ingest;
    struct latest_work *by_track;
    uint32_t sweep;
    struct spool idle_launches; /* the starts of those that own no work */
    uint32_t wait_shape;        /* the last that was looked up */
    bool waits_for_event;
    struct buf busy_steps; /* a bit for each */
    struct likely_work likely_work;

    struct health_signs {
        int64_t last_start_ns;
        int64_t longest_silence_ns;
        uint64_t work;
        bool has_kernel;
        int64_t first_work_ns;
        int64_t last_work_ns;
        int64_t last_owning_launch_ns;
        int64_t work_end_ns; /* the latest */
        int64_t longest_work_ns;
        int64_t last_wait_ns; /* the start of the last call that waited for a stream or a device */
        int64_t longest_delay_ns; /* of launched work, with nothing else running */
        int64_t longest_delay_end_ns;
        uint64_t launches;
        uint64_t shared_ids; /* launches with the id of another that is not around them */
        uint64_t runaways;
        uint32_t worst_runaway; /* its shape */
        int64_t worst_runaway_dur_ns;
    } seen;
};

struct health_watch health_new(struct ingest *ingest);
void health_free(struct health_watch *health);
void health_begin(struct health_watch *health);

/* These four in stream order. */
static inline void health_see_start(struct health_watch *health, int64_t start_ns)
{
    struct health_signs *seen = &health->seen;

    if (LIKELY(seen->last_start_ns != EV_NONE))
        seen->longest_silence_ns = MAX(seen->longest_silence_ns, start_ns - seen->last_start_ns);
    seen->last_start_ns = start_ns;
}
/* Returns how long no device has had any work, which for the first is for ever. */
int64_t health_see_work(struct health_watch *health, const struct record *work);
void health_see_wait(struct health_watch *health, const struct record *call);
/* Takes a record of kind EV_OTHER. */
static inline void health_see_other(struct health_watch *health, const struct record *record)
{
    likely_work_see(&health->likely_work, health->ingest, record);
}

/* Steps are counted from 1. */
void health_see_busy_step(struct health_watch *health, uint32_t ordinal);
/* Takes a call that should own work. */
void health_see_launch(struct health_watch *health, int64_t start_ns, bool owns_work);
/* Takes launched work, with what health_see_work said of it. */
void health_see_delay(struct health_watch *health, int64_t start_ns, int64_t idle_ns,
                      int64_t launch_end_ns);

/* Sets the properties that evcheck reports, unless the source has them. */
void health_count_launches(struct health_watch *health, struct ev_source *source);

/* Adds a note to the source for each sign that is beyond the normal. */
void health_conclude(struct health_watch *health, struct ev_source *source, uint32_t steps);

#endif
