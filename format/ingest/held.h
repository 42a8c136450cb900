/* Holding events back, for a reader that can tell what they are only once it has seen them all,
 * as when that depends on the names of their threads. Only adding is thread-safe. */
#ifndef FORMAT_INGEST_HELD_H
#define FORMAT_INGEST_HELD_H

#include "format/ingest/ingest.h"

/* From here on, ingest_add only keeps events. Halves are not paired, and lose their scope. Flows
 * are made later by `flow_delay_ns`, for a format that cuts their times short. */
void ingest_hold(struct ingest *ingest, int64_t flow_delay_ns);
/* Ends the holding, and gives each held event in time order, for the reader to add as it sees fit.
 * Of its shape only the id is to be used. It is valid until the next call. False after the last. */
bool ingest_next_held(struct ingest *ingest, struct ingest_event *event);

/* With its names as they are known so far. */
struct ev_track ingest_describe_track(struct ingest *ingest, uint32_t track);

/* What a reader has made of a held event's shape. */
struct recast {
    uint32_t id;
    uint32_t context;
    struct ingest_shape shapes[2];
    int64_t facts[2];
};

/* Remembers recent recasts. Set `make`, and zero the rest. */
struct recaster {
    /* Fills in the shapes and facts. `shape` has no class or flags, and may be changed. */
    void (*make)(struct ingest *ingest, struct ev_shape *shape, struct recast *recast);
    struct recast *slots;
    struct buf room;
};

/* `context` is whatever else the answer depends on. Valid until the next call. */
const struct recast *recaster_get(struct recaster *recaster, struct ingest *ingest, uint32_t id,
                                  uint32_t context);
void recaster_free(struct recaster *recaster);

/* A fact: which of an event's values is this argument, or EV_NONE if none is. */
int64_t held_value_index(const struct ev_shape *shape, const char *key);
/* The whole number at such an index, or EV_NONE. */
int64_t held_value(const struct ingest_event *event, int64_t index);

#endif
