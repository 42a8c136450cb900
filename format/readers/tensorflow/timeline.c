#include "format/readers/tensorflow/timeline.h"

#include "common/base/mem.h"
#include "format/ingest/held.h"
#include "format/readers/chrome/chrome.h"
#include "format/readers/chrome/reading.h"

/* Every event is an "Op", and the name of its process says what that is. */
enum role {
    HOST, /* "/job:a/replica:0/task:0/gpu:0 Compute" too: that is the host's part in an operator */
    STREAM,  /* "/gpu:0/stream:12 Compute" */
    SUMMARY, /* "/gpu:0/stream:all Compute" and "/gpu:0/memcpy Compute", which repeat the streams */
};

struct placement {
    enum role role;
    struct str task; /* what comes before the device: "/job:a/replica:0/task:0", or nothing */
    struct ingest_place place;
    uint32_t track;
};

static const struct json_dialect dialect = {&chrome_keys, chrome_literal_keys, chrome_describe,
                                            .consume = chrome_consume};

static bool take_number(struct str *text, uint64_t *number)
{
    size_t len = 0;

    while (len < text->len && is_digit(text->ptr[len]))
        len++;
    struct str digits = {text->ptr, len};
    *text = str_after(*text, len);
    return parse_u64(digits, number) && *number <= INT32_MAX;
}

static bool take(struct str *text, const char *prefix)
{
    bool is_there = str_starts(*text, str_of(prefix));

    *text = str_after(*text, is_there ? strlen(prefix) : 0);
    return is_there;
}

static struct placement place_track(struct ingest *ingest, uint32_t track)
{
    struct str name = ingest_describe_track(ingest, track).process_name;
    struct placement found = {HOST, .place = ingest_place_of(ingest, track)};
    const char *task = str_find(name, STR("/task:"));
    struct str rest = name;
    uint64_t number;

    if (task) {
        rest = str_between(task + strlen("/task:"), name.ptr + name.len);
        take_number(&rest, &number);
        found.task = str_between(name.ptr, rest.ptr);
    }
    if (!(take(&rest, "/gpu:") || take(&rest, "/device:GPU:")) || !take_number(&rest, &number) ||
        !take(&rest, "/"))
        return found;
    found.place.device = (int64_t)number;
    found.place.has_stream = (take(&rest, "stream:") || take(&rest, "stream#")) &&
                             take_number(&rest, &found.place.stream);
    if (found.place.has_stream || str_starts(rest, STR("all")) || str_starts(rest, STR("memcpy")))
        found.role = found.place.has_stream ? STREAM : SUMMARY;
    else
        found.place.device = EV_NONE;
    return found;
}

/* Valid until `key` changes. */
static struct str device_key(const struct placement *placement, struct buf *key)
{
    buf_set(key, placement->task);
    buf_add(key, &placement->place.device, sizeof placement->place.device);
    return buf_str(key);
}

/* A summary is the work itself on a device of which no stream is recorded. The tasks of a cluster
 * each have a GPU 0, so they are sources of their own. */
static void settle_tracks(struct ingest *ingest, struct placement *placements, uint32_t count)
{
    struct map tasks = MAP_SET;
    struct map with_streams = MAP_SET;
    struct buf key = {0};

    for (uint32_t i = 0; i < count; i++) {
        if (placements[i].role == STREAM)
            map_put(&with_streams, device_key(&placements[i], &key), NULL);
        if (placements[i].role != HOST && placements[i].task.len)
            map_put(&tasks, placements[i].task, NULL);
    }
    for (struct placement *found = placements; found < placements + count; found++) {
        if (found->role == SUMMARY && !map_find(&with_streams, device_key(found, &key)))
            found->role = STREAM;
        /* Numbered by name, since the order of the tracks depends on the threads. */
        for (size_t i = 0; i < tasks.count && map_find(&tasks, found->task); i++)
            found->place.source +=
                str_compare(map_key_of(&tasks, map_at(&tasks, i)), found->task) < 0;
        if (found->place.source)
            ingest_add_part(ingest, found->place.source);
        found->track = ingest_track(ingest, &found->place);
    }
    map_free(&tasks);
    map_free(&with_streams);
    buf_free(&key);
}

static void interpret(struct ingest *ingest, struct ev_shape *shape, uint32_t role, void *answer)
{
    if (shape->kind == EV_OTHER && str_is(shape->cat, "Op")) {
        if (role != STREAM)
            shape->kind = role == HOST ? EV_OP : EV_DEVICE_RANGE;
        else if (str_starts(shape->name, STR("MEMCPY")) || str_starts(shape->name, STR("Memcpy")))
            shape->kind = EV_MEMCPY;
        else if (str_starts(shape->name, STR("MEMSET")) || str_starts(shape->name, STR("Memset")))
            shape->kind = EV_MEMSET;
        else
            shape->kind = EV_KERNEL;
    }
    *(struct ingest_shape *)answer = ingest_shape(ingest, shape);
}

static bool read_timeline(struct trace_file *file, struct ingest *ingest, struct error *error)
{
    ingest_hold(ingest, 0);
    if (!chrome_read_as(file, ingest, &dialect, error))
        return false;

    uint32_t count = ingest_track_count(ingest);
    struct placement *placements = mem_zalloc(count, sizeof *placements);
    struct held_cache shapes = {sizeof(struct ingest_shape), .work_out = interpret};

    ev_source_set(ingest_sources(ingest), ingest_source(ingest, 0)->source, STR("producer"),
                  STR("TensorFlow timeline"));
    for (uint32_t i = 0; i < count; i++)
        placements[i] = place_track(ingest, i);
    settle_tracks(ingest, placements, count);
    for (struct ingest_event event; ingest_next_held(ingest, &event);) {
        const struct placement *found = &placements[event.track];
        event.shape = *(const struct ingest_shape *)held_cache_get(&shapes, ingest, event.shape.id,
                                                                   found->role);
        event.track = found->track;
        ingest_add(ingest, 0, &event);
    }
    held_cache_free(&shapes);
    mem_free(placements);
    return true;
}

/* The processes are named first. */
static enum trace_match recognise(const struct trace_file *file)
{
    static const char *const signs[] = {":0 Compute\"", ":all Compute\"", NULL};

    return chrome_head_has(file, signs) ? TRACE_YES : TRACE_NO;
}

const struct trace_reader tensorflow_timeline_reader = {"TensorFlow timeline", recognise,
                                                        .read = read_timeline};
