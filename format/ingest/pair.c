/* Making whole events of begins and ends. */
#include "format/event/args.h"
#include "format/ingest/state.h"

const struct ingest_fault ingest_unended = {
    "begin-without-end", INGEST_NORMAL, "that began but did not end",
    "they were under way when the recording stopped, and last until then"};
const struct ingest_fault ingest_unbegun = {
    "end-without-begin", INGEST_NORMAL, "that ended but did not begin",
    "they were under way when the recording started, and are in no figure"};

struct pairing {
    struct ingest *ingest;
    int64_t last_ns;
    struct buf open; /* records, each padded to a word and followed by its size */
    struct buf begin_room, end_room;
    struct ev_args args;
    uint32_t bare_end; /* the last end's shape that had no arguments, as most have not */
};

static void push(struct pairing *pairing, const struct record *record, size_t size)
{
    char *room = buf_room(&pairing->open, round_up(size, 8) + 8);

    memcpy(room, record, size);
    memcpy(room + round_up(size, 8), &(uint64_t){size}, 8);
    pairing->open.len += round_up(size, 8) + 8;
}

static struct ingest_event pop(struct pairing *pairing, struct ingest_given *given)
{
    struct buf *open = &pairing->open;
    uint64_t size;

    memcpy(&size, open->ptr + open->len - 8, 8);
    open->len -= round_up((size_t)size, 8) + 8;
    struct ingest_event event =
        record_unpack((const struct record *)(open->ptr + open->len), (size_t)size, given);
    event.role = INGEST_WHOLE;
    return event;
}

/* Copies the members of `layout` that `overriding` lacks, consuming all of their values. */
static void copy_args(struct ev_args *args, struct str layout, struct str *values,
                      struct str overriding)
{
    for (struct ev_arg arg = {0}, other; ev_next_arg(layout, &arg);) {
        struct str before = *values;
        for (size_t i = 0; i < arg.json.len; i++) {
            if (arg.json.ptr[i] == EV_HOLE)
                ev_take_value(values);
        }
        if (ev_find_arg(overriding, arg.key, &other))
            continue;
        if (args->layout.len)
            buf_add_char(&args->layout, ',');
        buf_add_str(&args->layout, str_between(arg.key.ptr - 1, arg.json.ptr + arg.json.len));
        buf_add(&args->values, before.ptr, before.len - values->len);
    }
}

/* An end's arguments join its begin's, and win where both have a key. */
static void join_args(struct pairing *pairing, struct ingest_event *whole, struct ingest_event end)
{
    const struct dictionary *dictionary = &pairing->ingest->dictionary;
    struct ev_shape end_shape = dictionary_load(dictionary, end.shape.id, &pairing->end_room);

    if (end_shape.args.len == 0) {
        pairing->bare_end = end.shape.id;
        return;
    }
    struct ev_shape shape = dictionary_load(dictionary, whole->shape.id, &pairing->begin_room);
    ev_args_clear(&pairing->args);
    copy_args(&pairing->args, shape.args, &whole->values, end_shape.args);
    copy_args(&pairing->args, end_shape.args, &end.values, STR(""));
    buf_add_str(&pairing->args.values, whole->values);
    shape.args = buf_str(&pairing->args.layout);
    shape.facts = STR(""); /* they point into the old arguments */
    whole->shape = ingest_derived_shape(pairing->ingest, &shape);
    whole->values = buf_str(&pairing->args.values);
}

static void close_with(struct pairing *pairing, const struct record *record, size_t size)
{
    struct ingest_given given;
    struct ingest_given end_given;

    if (pairing->open.len == 0) {
        ingest_count_fault(pairing->ingest, &ingest_unbegun, record->position);
        return;
    }
    struct ingest_event whole = pop(pairing, &given);
    whole.dur_ns = record->start_ns - whole.start_ns;
    if (record->shape != pairing->bare_end)
        join_args(pairing, &whole, record_unpack(record, size, &end_given));
    ingest_add(pairing->ingest, 0, &whole);
}

static void close_all(struct pairing *pairing)
{
    while (pairing->open.len) {
        struct ingest_given given;
        struct ingest_event whole = pop(pairing, &given);
        whole.dur_ns = pairing->last_ns - whole.start_ns;
        ingest_count_fault(pairing->ingest, &ingest_unended, whole.position);
        ingest_add(pairing->ingest, 0, &whole);
    }
}

void ingest_pair_halves(struct ingest *ingest)
{
    struct pairing pairing = {
        .ingest = ingest,
        .last_ns = MAX(ingest->last_half_ns, store_extent(&ingest->store).last_end_ns)};
    uint64_t current = 0;

    if (!ingest->halves)
        return;
    sorter_rewind(ingest->halves);
    for (const uint64_t *scope; (scope = sorter_next(ingest->halves));) {
        const struct record *record = (const struct record *)(scope + 1);
        size_t size = sorter_record_size(scope) - sizeof *scope;
        if (*scope != current)
            close_all(&pairing);
        current = *scope;
        if (record->role == INGEST_BEGIN)
            push(&pairing, record, size);
        else
            close_with(&pairing, record, size);
    }
    close_all(&pairing);

    sorter_free(ingest->halves);
    ingest->halves = NULL;
    buf_free(&pairing.open);
    buf_free(&pairing.begin_room);
    buf_free(&pairing.end_room);
    ev_args_free(&pairing.args);
}
