#include "format/ingest/emit.h"

/* Shapes and tracks are loaded only when the writer does not know them. Otherwise their identity is
 * all that it looks at. */
struct shape_slot {
    struct ev_shape shape;
    struct buf room;
    uint32_t loaded; /* the id of a shape that the writer is about to define, or 0 */
};

struct track_slot {
    struct ev_track track;
    struct track *loaded;
};

struct emitter {
    struct ingest *ingest;
    struct steps *steps;
    struct ev_writer *writer;
    struct ev_source *source;
    const uint32_t *table;
    int64_t base_ns;
    struct shape_slot shape, op, range;
    struct track_slot track, launch_track;
    bool loaded_any;
};

static inline struct ev_shape *shape_for(struct emitter *emitter, struct shape_slot *slot,
                                         uint32_t id)
{
    const struct written_shape *written = &emitter->ingest->written_shapes[id % WRITTEN_SHAPES];

    if (id == 0)
        return NULL;
    slot->shape.identity = (struct ev_identity){0, written->table, written->id};
    if (UNLIKELY(written->shape != id || written->table != *emitter->table)) {
        slot->shape = dictionary_load(&emitter->ingest->dictionary, id, &slot->room);
        slot->loaded = id;
        emitter->loaded_any = true;
    }
    return &slot->shape;
}

static inline struct ev_track *track_for(struct emitter *emitter, struct track_slot *slot,
                                         uint32_t index)
{
    struct track *track = tracks_at(&emitter->ingest->tracks, index);

    slot->track.identity = track->identity;
    if (UNLIKELY(track->identity.table != *emitter->table)) {
        slot->track = tracks_describe(&emitter->ingest->tracks, index);
        slot->track.source = emitter->source;
        slot->loaded = track;
        emitter->loaded_any = true;
    }
    return &slot->track;
}

static void remember_identities(struct emitter *emitter)
{
    struct shape_slot *shapes[] = {&emitter->shape, &emitter->op, &emitter->range};
    struct track_slot *tracks[] = {&emitter->track, &emitter->launch_track};

    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct shape_slot *slot = shapes[i];
        if (slot->loaded)
            emitter->ingest->written_shapes[slot->loaded % WRITTEN_SHAPES] = (struct written_shape){
                slot->loaded, slot->shape.identity.table, slot->shape.identity.id};
        if (slot->room.capacity > MIB)
            buf_free(&slot->room);
        slot->loaded = 0;
    }
    for (size_t i = 0; i < COUNT_OF(tracks); i++) {
        if (tracks[i]->loaded)
            tracks[i]->loaded->identity = tracks[i]->track.identity;
        tracks[i]->loaded = NULL;
    }
    emitter->loaded_any = false;
}

/* What the input states wins, but it states only a name: the shape that was found has more. */
static uint32_t prefer_given(struct emitter *emitter, uint32_t given, uint32_t found)
{
    const struct dictionary *dictionary = &emitter->ingest->dictionary;

    if (given && found &&
        str_equal(dictionary_load(dictionary, given, &emitter->op.room).name,
                  dictionary_load(dictionary, found, &emitter->range.room).name))
        return found;
    return given;
}

static void apply_given(struct emitter *emitter, const struct record *record, struct launch *launch,
                        struct ev_event *event)
{
    struct ingest_given given;

    memcpy(&given, record->tail, sizeof given);
    if (given.step != INGEST_UNKNOWN)
        event->step = given.step;
    event->marks = (uint32_t)given.marks;
    if (given.launch_ns != EV_NONE) {
        if (given.launch_ns != launch->start_ns)
            event->launch_track = NULL;
        launch->start_ns = given.launch_ns;
        launch->dur_ns = given.launch_dur_ns;
    }
    if (given.launch_ns != EV_NONE || given.op || given.range) {
        launch->op = prefer_given(emitter, given.op, launch->op);
        launch->range = prefer_given(emitter, given.range, launch->range);
    }
}

static void set_links(struct emitter *emitter, const struct record *record,
                      const struct stamp *stamp, struct ev_event *event)
{
    struct launch launch = stamp ? stamp->launch : (struct launch){.start_ns = EV_NONE};

    if (stamp) {
        event->step = launch.step;
        event->launch_track = &emitter->launch_track.track;
    }
    if (UNLIKELY(record->has_given))
        apply_given(emitter, record, &launch, event);
    if (event->launch_track)
        track_for(emitter, &emitter->launch_track, launch.track);
    if (launch.start_ns != EV_NONE &&
        !__builtin_add_overflow(launch.start_ns, emitter->base_ns, &launch.start_ns) &&
        ev_times_fit(launch.start_ns, launch.dur_ns)) {
        event->launch_ns = launch.start_ns;
        event->launch_dur_ns = launch.dur_ns;
    }
    event->op = shape_for(emitter, &emitter->op, launch.op);
    event->range = shape_for(emitter, &emitter->range, launch.range);
}

static inline void emit(struct emitter *emitter, const struct record *record,
                        const struct stamp *stamp)
{
    const struct span *step =
        steps_at(emitter->steps, record, tracks_at(&emitter->ingest->tracks, record->track));
    struct ev_event event;

    /* One by one, because compilers clear a whole struct with a slow string instruction. */
    event.shape = shape_for(emitter, &emitter->shape, record->shape);
    event.track = track_for(emitter, &emitter->track, record->track);
    event.start_ns = record->start_ns + emitter->base_ns;
    event.dur_ns = -record->minus_dur_ns;
    event.step = step ? step->value : EV_NONE;
    event.correlation = record->kind == EV_FLOW ? 0 : record->correlation;
    event.marks = 0;
    event.launch_ns = EV_NONE;
    event.launch_track = NULL;
    event.op = event.range = NULL;
    event.values = record_values(record, sorter_record_size(record));
    if (stamp || UNLIKELY(record->has_given))
        set_links(emitter, record, stamp, &event);
    ev_write(emitter->writer, &event);
    if (UNLIKELY(emitter->loaded_any))
        remember_identities(emitter);
}

/* The records that are to be written, each with its stamp or NULL. */
struct stamped {
    struct ingest *ingest;
    int64_t ordinal;
    const struct stamp *next_stamp;
};

static struct stamped stamped_begin(struct ingest *ingest)
{
    store_rewind(&ingest->store);
    sorter_rewind(ingest->stamps);
    return (struct stamped){ingest, -1, sorter_next(ingest->stamps)};
}

static inline const struct record *stamped_next(struct stamped *stamped, const struct stamp **stamp)
{
    const struct record *record;

    do {
        stamped->ordinal++;
        while (stamped->next_stamp && stamped->next_stamp->ordinal < stamped->ordinal)
            stamped->next_stamp = sorter_next(stamped->ingest->stamps);
        *stamp = stamped->next_stamp && stamped->next_stamp->ordinal == stamped->ordinal
                     ? stamped->next_stamp
                     : NULL;
        record = store_next(&stamped->ingest->store);
    } while (record && *stamp && record->kind == EV_FLOW);
    return record;
}

int64_t emit_first_start_ns(struct linker *linker)
{
    struct stamped stamped = stamped_begin(linker->ingest);
    const struct stamp *stamp;
    const struct record *first = stamped_next(&stamped, &stamp);

    return first ? first->start_ns : EV_NONE;
}

void emit_source(struct linker *linker, struct ev_writer *writer, struct ev_source *source,
                 int64_t base_ns)
{
    struct emitter emitter = {linker->ingest, &linker->steps,          writer,
                              source,         ev_writer_table(writer), .base_ns = base_ns};
    struct stamped stamped = stamped_begin(linker->ingest);
    const struct stamp *stamp;

    steps_rewind(&linker->steps);
    for (const struct record *record; (record = stamped_next(&stamped, &stamp));)
        emit(&emitter, record, stamp);
    buf_free(&emitter.shape.room);
    buf_free(&emitter.op.room);
    buf_free(&emitter.range.room);
}
