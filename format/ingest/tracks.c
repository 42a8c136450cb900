#include "format/ingest/tracks.h"

/* The start of a key; the pid and the tid follow. */
struct fixed_part {
    int64_t source;
    int64_t device;
    uint64_t stream;
    uint32_t has_stream;
    uint32_t pid_len;
};

struct label {
    struct str text;
    int64_t position;
};

struct tracks tracks_new(void)
{
    return (struct tracks){.places = MAP_OF(struct track), .labels = MAP_OF(struct label)};
}

void tracks_free(struct tracks *tracks)
{
    map_free(&tracks->places);
    map_free(&tracks->labels);
    buf_free(&tracks->key);
}

uint32_t tracks_find_or_add(struct tracks *tracks, const struct ingest_place *place)
{
    struct fixed_part fixed = {place->source, place->device, place->has_stream ? place->stream : 0,
                               place->has_stream, (uint32_t)place->pid.len};
    bool added;

    tracks->key.len = 0;
    buf_add(&tracks->key, &fixed, sizeof fixed);
    buf_add_str(&tracks->key, place->pid);
    buf_add_str(&tracks->key, place->tid);
    struct track *track = map_put(&tracks->places, buf_str(&tracks->key), &added);
    uint32_t index = (uint32_t)map_index_of(track);
    if (added)
        track->moved_to = index;
    return index;
}

struct ingest_place tracks_place(const struct tracks *tracks, uint32_t index)
{
    struct str key =
        map_key_of(&tracks->places, tracks_at(tracks, tracks_at(tracks, index)->moved_to));
    const struct fixed_part *fixed = (const struct fixed_part *)key.ptr;
    struct str ids = str_after(key, sizeof *fixed);

    return (struct ingest_place){fixed->source,
                                 fixed->device,
                                 fixed->stream,
                                 fixed->has_stream,
                                 {ids.ptr, fixed->pid_len},
                                 str_after(ids, fixed->pid_len)};
}

/* The key of a process or of a thread, which `label` tells apart. */
static struct str owner_key(struct tracks *tracks, const struct ingest_place *place,
                            enum ingest_label label)
{
    uint32_t pid_len = (uint32_t)place->pid.len;

    tracks->key.len = 0;
    buf_add(&tracks->key, &place->source, sizeof place->source);
    buf_add(&tracks->key, &pid_len, sizeof pid_len);
    buf_add_char(&tracks->key, (char)label);
    buf_add_str(&tracks->key, place->pid);
    if (label == INGEST_THREAD_NAME)
        buf_add_str(&tracks->key, place->tid);
    return buf_str(&tracks->key);
}

void tracks_label(struct tracks *tracks, const struct ingest_place *place, enum ingest_label label,
                  struct str text, int64_t position)
{
    struct label *kept = map_put(&tracks->labels, owner_key(tracks, place, label), NULL);

    if (position < kept->position)
        return;
    if (!str_equal(text, kept->text))
        kept->text = arena_copy(&tracks->labels.arena, text);
    kept->position = position;
}

void tracks_settle(struct tracks *tracks)
{
    struct map threads = MAP_SET;
    struct map processes = MAP_SET;

    for (uint32_t i = 0; i < tracks->places.count; i++) {
        struct ingest_place place = tracks_place(tracks, i);
        struct track *track = tracks_at(tracks, i);
        track->thread = (uint32_t)map_index_of(
            map_put(&threads, owner_key(tracks, &place, INGEST_THREAD_NAME), NULL));
        track->process = (uint32_t)map_index_of(
            map_put(&processes, owner_key(tracks, &place, INGEST_PROCESS_NAME), NULL));
    }
    tracks->thread_count = threads.count;
    tracks->process_count = processes.count;
    map_free(&threads);
    map_free(&processes);
}

static struct str label_of(struct tracks *tracks, struct ingest_place place,
                           enum ingest_label label)
{
    const struct label *kept = map_find(&tracks->labels, owner_key(tracks, &place, label));

    if (!kept && place.source != 0) {
        place.source = 0;
        kept = map_find(&tracks->labels, owner_key(tracks, &place, label));
    }
    return kept ? kept->text : STR("");
}

struct ev_track tracks_describe(struct tracks *tracks, uint32_t index)
{
    struct ingest_place place = tracks_place(tracks, index);

    return (struct ev_track){.device = place.device,
                             .stream = place.stream,
                             .has_stream = place.has_stream,
                             .pid = place.pid,
                             .tid = place.tid,
                             .process_name = label_of(tracks, place, INGEST_PROCESS_NAME),
                             .process_label = label_of(tracks, place, INGEST_PROCESS_LABEL),
                             .thread_name = label_of(tracks, place, INGEST_THREAD_NAME)};
}
