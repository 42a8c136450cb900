#include "tools/shared/upgrade.h"

#include "common/base/number.h"
#include "format/event/args.h"
#include "format/event/cache.h"
#include "format/ingest/devices.h"
#include "format/ingest/finish.h"
#include "format/stream/merge.h"

/* A sanitizer touches all that is allocated, which would take most of a fuzzer's time. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define INGEST_MEMORY_MAX (512 * KIB)
#else
#define INGEST_MEMORY_MAX (48 * MIB)
#endif

struct upgrade {
    struct ingest *ingest;
    const struct ev_section *section;
    struct ev_sources *owner;
    size_t admitted;
    struct ev_cache tracks;
    struct ev_cache shapes; /* holds a union known_shape */
    struct ev_cache holes;
    struct buf values;
};

/* A shape that evtools wrote has no step number in its name that counts, and so this fits. */
union known_shape {
    uint64_t number;
    struct {
        uint32_t id;
        uint8_t kind;
        uint8_t flags;
        uint8_t family;
    };
};

/* From 1, since the ingest shares the labels of source 0 with the others. */
static int64_t key_of(const struct upgrade *upgrade, const struct ev_source *source)
{
    return 1 + (int64_t)source->index - upgrade->section->sources[0]->index;
}

static void add_peaks(struct upgrade *upgrade, const struct ev_source *original)
{
    const struct str lead = STR("device.");
    int64_t number;

    for (const struct ev_property *known = original->properties; known; known = known->next) {
        if (str_starts(known->key, lead) && parse_i64(str_after(known->key, lead.len), &number))
            ingest_describe_device(upgrade->ingest, key_of(upgrade, original), number,
                                   &(struct device_description){.name = known->value});
    }
}

static void add_sources(struct upgrade *upgrade)
{
    for (size_t i = 0; i < upgrade->section->source_count; i++) {
        const struct ev_source *original = upgrade->section->sources[i];
        struct ingest_source *source = ingest_source(upgrade->ingest, key_of(upgrade, original));
        source->derived = source->keep_empty = true;
        source->source->flags = original->flags;
        add_peaks(upgrade, original);
    }
}

static uint32_t track_of(struct upgrade *upgrade, const struct ev_track *track)
{
    union ev_cached *known;

    if (ev_cache_has(&upgrade->tracks, &track->identity, &known))
        return (uint32_t)known->number;
    struct ingest_place place = {key_of(upgrade, track->source),
                                 track->device,
                                 track->stream,
                                 track->has_stream,
                                 track->pid,
                                 track->tid};
    const struct str labels[] = {[INGEST_PROCESS_NAME] = track->process_name,
                                 [INGEST_PROCESS_LABEL] = track->process_label,
                                 [INGEST_THREAD_NAME] = track->thread_name};
    for (enum ingest_label label = 0; label < COUNT_OF(labels); label++) {
        if (labels[label].len)
            ingest_label(upgrade->ingest, &place, label, labels[label], 0);
    }
    known->number = ingest_track(upgrade->ingest, &place);
    return (uint32_t)known->number;
}

static struct ingest_shape shape_of(struct upgrade *upgrade, const struct ev_shape *shape)
{
    union ev_cached *cached;

    if (!shape)
        return (struct ingest_shape){0};
    if (!ev_cache_has(&upgrade->shapes, &shape->identity, &cached)) {
        struct ingest_shape made = ingest_derived_shape(upgrade->ingest, shape);
        cached->number =
            (union known_shape){.id = made.id, made.kind, made.flags, made.family}.number;
    }
    union known_shape known = {cached->number};
    return (struct ingest_shape){known.id, known.kind, known.flags, known.family, EV_NONE};
}

/* A path follows the values, so each hole must have one. Any more are what a tool of version 1.0
 * left of fields that it did not know. */
static struct str exact_values(struct upgrade *upgrade, const struct ev_event *event)
{
    struct str rest = event->values;
    union ev_cached *holes;

    if (!event->correlation || event->shape->facts.len)
        return rest;
    if (!ev_cache_has(&upgrade->holes, &event->shape->identity, &holes))
        holes->number = ev_count_holes(event->shape->args) + ev_count_holes(event->shape->extras);
    upgrade->values.len = 0;
    char *out = buf_room(&upgrade->values, holes->number * EV_VALUE_MAX);
    for (uint64_t i = 0; i < holes->number; i++)
        out = ev_put_value(out, ev_take_value(&rest));
    return str_between(upgrade->values.ptr, out);
}

static void add_event(struct upgrade *upgrade, const struct ev_event *event, int64_t position)
{
    /* Version 1.0 gave no step to work that a process without markers launched. */
    bool may_lack_step = event->step == EV_NONE && event->launch_ns != EV_NONE;
    struct ingest_given given = {may_lack_step ? INGEST_UNKNOWN : event->step,
                                 event->launch_ns,
                                 event->launch_dur_ns,
                                 shape_of(upgrade, event->op).id,
                                 shape_of(upgrade, event->range).id,
                                 event->marks,
                                 event->launch_track ? 1 + track_of(upgrade, event->launch_track)
                                                     : 0,
                                 .may_lack_op = true};

    ingest_add(upgrade->ingest, 0,
               &(struct ingest_event){shape_of(upgrade, event->shape),
                                      track_of(upgrade, event->track), .position = position,
                                      .start_ns = event->start_ns, .dur_ns = event->dur_ns,
                                      .correlation = event->correlation,
                                      .values = exact_values(upgrade, event), .given = &given});
}

/* The real source stays as it is, but for what the ingest has added and noted. */
static struct ev_source *admit(void *context, const struct ev_source *linked)
{
    struct upgrade *upgrade = context;
    struct ev_source *source = upgrade->section->sources[upgrade->admitted++];

    for (const struct ev_property *known = linked->properties; known; known = known->next) {
        if (!ev_source_property(source, known->key).len)
            ev_source_set(upgrade->owner, source, known->key, known->value);
    }
    for (const struct ev_note *note = linked->notes; note; note = note->next) {
        if (!ev_source_note(source, note->code.ptr))
            ev_source_add_note(upgrade->owner, source, note);
    }
    return source;
}

/* Writes a section for each source. */
static void link_again(struct ev_reader *reader, struct ev_writer *writer)
{
    static const struct ingest_options options = {.rank = EV_NONE};
    size_t memory = MIN(mem_reserve(2), INGEST_MEMORY_MAX);
    struct upgrade upgrade = {ingest_new(&options, memory, 1), ev_reader_section(reader),
                              .owner = ev_reader_sources(reader)};
    struct error error = {0};
    struct ev_event event;

    ingest_begin(upgrade.ingest, "a stream of version 1.0");
    ingest_trust_time_zero(upgrade.ingest);
    add_sources(&upgrade);
    for (int64_t position = 0; ev_read_plain(reader, &event); position++)
        add_event(&upgrade, &event, position);
    ev_cache_free(&upgrade.tracks);
    ev_cache_free(&upgrade.shapes);
    ev_cache_free(&upgrade.holes);
    buf_free(&upgrade.values);
    if (!ingest_finish(upgrade.ingest, &(struct ingest_sink){writer, admit, .context = &upgrade},
                       &error))
        die("%s", error.text);
    ingest_free(upgrade.ingest);
}

/* Frees the spool. */
static void merge_again(struct spool *apart, struct ev_writer *writer)
{
    struct spool recorded = spool_with(0);
    struct ev_reader *reader =
        ev_reader_of_input(input_of_spool("scratch", apart, 0, spool_size(apart)), false);
    struct ev_merge merge = {&recorded, .sources = ev_reader_sources(reader), .threads = 1};
    struct ev_section **sections = NULL;
    struct ev_event none_wanted;
    size_t capacity = 0;

    ev_reader_want(reader, 0);
    ev_reader_record(reader, &recorded);
    while (ev_read(reader, &none_wanted) == EV_SECTION) {
        sections = mem_grow(sections, &capacity, merge.section_count + 1, sizeof(void *));
        sections[merge.section_count++] = ev_reader_section(reader);
    }
    if (ev_reader_error(reader)->failed)
        die("%s", ev_reader_error(reader)->text);
    spool_free(apart);

    int64_t *no_shifts = mem_zalloc(merge.sources->count, sizeof *no_shifts);
    merge.sections = sections;
    merge.shifts_ns = no_shifts;
    ev_merge(&merge, writer);
    mem_free(no_shifts);
    mem_free(sections);
    spool_free(&recorded);
    ev_reader_free(reader);
}

size_t upgrade_section(struct ev_reader *reader, struct spool *upgraded)
{
    size_t source_count = ev_reader_section(reader)->source_count;
    struct ev_writer *writer = ev_writer_new(output_to_spool(upgraded), false);

    if (source_count == 1) {
        link_again(reader, writer);
    } else if (source_count > 1) {
        struct spool apart = spool_with(0);
        struct ev_writer *apart_writer = ev_writer_new(output_to_spool(&apart), false);
        link_again(reader, apart_writer);
        ev_writer_finish(apart_writer);
        merge_again(&apart, writer);
    }
    size_t table_bytes = ev_writer_table_peak(writer);
    ev_writer_finish(writer);
    return table_bytes;
}
