#include "format/readers/xla/xla.h"

#include "common/base/mem.h"
#include "format/ingest/held.h"
#include "format/readers/chrome/chrome.h"
#include "format/readers/chrome/reading.h"
#include "format/readers/xla/kinds.h"

#define EXPORTER_CAP 1000000
#define COPY_NAME "perfetto_trace.json"

/* What a held shape turns out to be, on a track of one role. */
struct interpretation {
    struct ingest_shape shape;
    int64_t run_at;     /* these two are from held_value_index */
    int64_t ordinal_at; /* EV_NONE unless it launches a TPU's program */
};

struct placement {
    enum xla_role role;
    int64_t device;
    uint32_t track;
};

/* The module that a TPU core is running. */
struct run {
    uint64_t correlation;
    int64_t end_ns;
};

/* The state of going through the held events, now that the tracks have their names. */
struct second_pass {
    struct ingest *ingest;
    struct placement *placements;
    struct held_cache interpretations;
    struct map runs; /* by device */
};

static void *describe(struct str layout, struct arena *arena)
{
    struct meaning *meaning = chrome_describe(layout, arena);

    meaning->correlation = field_at(layout, "args/correlation_id", arena);
    return meaning;
}

static const struct json_dialect dialect = {&chrome_keys, chrome_literal_keys, describe,
                                            .consume = chrome_consume};

static struct placement place_track(struct ingest *ingest, uint32_t index)
{
    struct ev_track track = ingest_describe_track(ingest, index);
    struct ingest_place place = ingest_place_of(ingest, index);
    enum xla_role role = xla_place_track(track.process_name, track.thread_name, &place);

    if (role == XLA_HOST)
        return (struct placement){XLA_HOST, EV_NONE, index};
    return (struct placement){role, place.device, ingest_track(ingest, &place)};
}

static void interpret(struct ingest *ingest, struct ev_shape *shape, uint32_t role, void *answer)
{
    struct interpretation *known = answer;
    struct buf layout = {0};

    known->run_at = held_value_index(shape, "run_id");
    known->ordinal_at = xla_ordinal_index(shape, role);
    if (shape->kind == EV_OTHER)
        xla_set_kind(shape, role, &layout);
    known->shape = ingest_shape(ingest, shape);
    buf_free(&layout);
}

static void add_held_event(struct second_pass *pass, struct ingest_event *event)
{
    const struct placement *placement = &pass->placements[event->track];
    const struct interpretation *known =
        held_cache_get(&pass->interpretations, pass->ingest, event->shape.id, placement->role);
    int64_t run_id = held_value(event, known->run_at);

    if (known->ordinal_at != EV_NONE) {
        event->correlation = xla_run_correlation(held_value(event, known->ordinal_at), run_id);
    } else if (placement->role == XLA_TPU_MODULES || placement->role == XLA_TPU_OPS) {
        struct run *run = map_put(&pass->runs, MAP_KEY(placement->device), NULL);
        if (placement->role == XLA_TPU_MODULES)
            *run = (struct run){xla_run_correlation(placement->device, run_id),
                                event->start_ns + event->dur_ns};
        event->correlation = event->start_ns <= run->end_ns ? run->correlation : 0;
    }
    event->shape = known->shape;
    event->track = placement->track;
    ingest_add(pass->ingest, 0, event);
}

static bool read_trace(struct trace_file *file, struct ingest *ingest, struct error *error)
{
    if (trace_file_repeats_capture(file, ingest))
        return true;
    ingest_trust_time_zero(ingest);
    ingest_hold(ingest, 0);
    if (!chrome_read_as(file, ingest, &dialect, error))
        return false;

    uint32_t tracks = ingest_track_count(ingest);
    struct second_pass pass = {ingest,
                               mem_zalloc(tracks, sizeof *pass.placements),
                               {sizeof(struct interpretation), .work_out = interpret},
                               MAP_OF(struct run)};
    uint64_t events = 0;

    for (uint32_t i = 0; i < tracks; i++)
        pass.placements[i] = place_track(ingest, i);
    for (struct ingest_event event; ingest_next_held(ingest, &event); events++)
        add_held_event(&pass, &event);
    if (events == EXPORTER_CAP)
        ingest_note(
            ingest, "event-cap", EV_DOUBT, 1,
            "the trace has exactly %d events, which is where XLA's exporter stops, so later "
            "ones are lost; record less, or raise TF_PROFILER_TRACE_VIEWER_MAX_EVENTS",
            EXPORTER_CAP);
    ev_source_set(ingest_sources(ingest), ingest_source(ingest, 0)->source, STR("producer"),
                  STR("XLA profiler"));
    mem_free(pass.placements);
    held_cache_free(&pass.interpretations);
    map_free(&pass.runs);
    return true;
}

static enum trace_match recognise(const struct trace_file *file)
{
    static const char *const signs[] = {"\"highres-ticks\"",
                                        "\"/device:GPU:", "\"/device:TPU:", "\"/host:CPU\"", NULL};
    bool is_pytorch = str_find(file->head, STR("\"schemaVersion\""));

    return !is_pytorch && chrome_head_has(file, signs) ? TRACE_YES : TRACE_NO;
}

static void add_capture_name(const struct trace_file *file, struct buf *name)
{
    struct str stem;

    if (trace_file_stem(file, COPY_NAME, &stem))
        stem.len += strlen(COPY_NAME);
    else
        trace_file_stem(file, ".trace.json", &stem);
    buf_add_str(name, stem);
}

void xla_add_copy_name(const struct trace_file *file, struct buf *name)
{
    const char *slash = strrchr(file->name, '/');
    struct str stem;

    if (!trace_file_stem(file, ".trace.json", &stem) && !trace_file_stem(file, ".xplane.pb", &stem))
        return;
    buf_add_str(name, str_between(file->name, slash ? slash + 1 : file->name));
    buf_add_str(name, STR(COPY_NAME));
}

const struct trace_reader xla_reader = {"XLA trace JSON",
                                        recognise,
                                        read_trace,
                                        add_capture_name,
                                        .richness = XLA_JSON_RICHNESS,
                                        .add_copy_name = xla_add_copy_name};
