#include "format/ingest/likely_work.h"

#include <inttypes.h>

#include "common/base/mem.h"
#include "common/base/number.h"
#include "format/vocabulary/runtime.h"

enum {
    TRACKS_NAMED = 3,
    NAME_SHOWN = 60,
    NESTED_ONE_IN = 4,
};

struct unknown_spans {
    uint64_t count;
    uint64_t nested; /* within an earlier one */
    int64_t end_ns;
    int64_t longest_ns;
    uint32_t longest; /* its shape, whose category stands for them all */
};

/* A track that looks like a device's. */
struct suspect {
    uint32_t track;
    struct unknown_spans spans;
};

void likely_work_see(struct likely_work *likely, struct ingest *ingest, const struct record *record)
{
    if (record->minus_dur_ns == 0)
        return;
    if (!likely->by_track)
        likely->by_track = mem_zalloc(ingest->tracks.places.count, sizeof *likely->by_track);

    struct unknown_spans *spans = &likely->by_track[record->track];
    if (spans->count++ && record_end_ns(record) <= spans->end_ns)
        spans->nested++;
    else
        spans->end_ns = record_end_ns(record);
    if (-record->minus_dur_ns > spans->longest_ns) {
        spans->longest_ns = -record->minus_dur_ns;
        spans->longest = record->shape;
    }
}

static bool process_suggests_device(const struct ev_track *track)
{
    return suggests_device(track->process_name) || suggests_device(track->process_label) ||
           suggests_device(track->pid);
}

static bool is_suspect(struct ingest *ingest, const struct suspect *suspect, enum known_work known,
                       struct buf *room)
{
    struct ev_track track = tracks_describe(&ingest->tracks, suspect->track);

    /* Functions call each other, where a device's work takes turns. */
    if (suspect->spans.nested > suspect->spans.count / NESTED_ONE_IN)
        return false;
    struct ev_shape span = dictionary_load(&ingest->dictionary, suspect->spans.longest, room);
    if (is_profilers_own_category(span.cat))
        return false;
    return states_device_and_stream(&span) ||
           (known != KNOWS_KERNELS &&
            (process_suggests_device(&track) || suggests_device(track.thread_name) ||
             suggests_device(track.tid) || suggests_device(span.cat)));
}

/* The busiest first. The numbers of tracks depend on the threads, so they must break no tie. */
static bool goes_before(struct ingest *ingest, const struct suspect *a, const struct suspect *b)
{
    if (a->spans.count != b->spans.count)
        return a->spans.count > b->spans.count;
    struct ingest_place left = ingest_place_of(ingest, a->track);
    struct ingest_place right = ingest_place_of(ingest, b->track);
    int order = str_compare(left.pid, right.pid);
    return (order ? order : str_compare(left.tid, right.tid)) < 0;
}

static void add_labelled(struct buf *text, const char *label, struct str name)
{
    name.len = MIN(name.len, NAME_SHOWN);
    if (name.len)
        buf_printf(text, " %s '%.*s'", label, STR_ARG(name));
}

static void describe(struct buf *text, const struct ev_track *track, struct str cat, uint64_t count)
{
    buf_printf(text, "%" PRIu64 " event%s", count, count == 1 ? "" : "s");
    add_labelled(text, "of category", cat);
    add_labelled(text, "in process", track->process_name.len ? track->process_name : track->pid);
    add_labelled(text, "on thread", track->thread_name.len ? track->thread_name : track->tid);
}

/* Whether a text of the trace can stand in quotes in a command. */
static bool is_plain(struct str text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (!is_word_byte(text.ptr[i]) && !(text.ptr[i] && strchr(" .:/-", text.ptr[i])))
            return false;
    }
    return text.len && text.len <= NAME_SHOWN;
}

static void add_comparison(struct buf *text, const char *field, struct str value)
{
    int64_t number;

    if (parse_i64(value, &number))
        buf_printf(text, "%s == %" PRId64, field, number);
    else
        buf_printf(text, "%s == \"%.*s\"", field, STR_ARG(value));
}

static void add_condition(struct buf *text, const struct ev_track *track,
                          const struct ev_shape *span)
{
    struct str cat = span->cat;
    bool by_category = (suggests_device(cat) || states_device_and_stream(span)) && is_plain(cat);
    bool by_process = process_suggests_device(track);

    if (!by_category && (!is_plain(track->pid) || (!by_process && !is_plain(track->tid)))) {
        buf_add_str(text, STR("EXPR"));
        return;
    }
    buf_add_char(text, '\'');
    add_comparison(text, by_category ? "cat" : "pid", by_category ? cat : track->pid);
    if (!by_category && !by_process) {
        buf_add_str(text, STR(" && "));
        add_comparison(text, "tid", track->tid);
    }
    buf_add_char(text, '\'');
}

void likely_work_note(const struct likely_work *likely, struct ingest *ingest,
                      struct ev_source *source, enum known_work known)
{
    struct suspect named[TRACKS_NAMED + 1];
    struct buf room = {0};
    struct buf list = {0};
    struct buf condition = {0};
    size_t count = 0;

    for (uint32_t i = ingest->first_track; likely->by_track && i != NO_TRACK;
         i = tracks_at(&ingest->tracks, i)->next) {
        struct suspect suspect = {i, likely->by_track[i]};
        if (suspect.spans.count == 0 || !is_suspect(ingest, &suspect, known, &room))
            continue;
        size_t place = MIN(count, TRACKS_NAMED);
        for (; place && goes_before(ingest, &suspect, &named[place - 1]); place--)
            named[place] = named[place - 1];
        named[place] = suspect;
        count++;
    }
    for (size_t i = 0; i < MIN(count, TRACKS_NAMED); i++) {
        struct ev_track track = tracks_describe(&ingest->tracks, named[i].track);
        struct ev_shape span = dictionary_load(&ingest->dictionary, named[i].spans.longest, &room);
        buf_add_str(&list, i ? STR(", ") : STR(""));
        describe(&list, &track, span.cat, named[i].spans.count);
        if (i == 0)
            add_condition(&condition, &track, &span);
    }
    if (count > TRACKS_NAMED)
        buf_printf(&list, " and %zu more tracks", count - TRACKS_NAMED);
    if (count)
        ingest_note_on(ingest, source, "unknown-device",
                       known == KNOWS_NO_WORK ? EV_INFO : EV_DOUBT, count,
                       "spans of an unknown kind may be a device's work: %s; if so, declare it, as "
                       "with trace2ev --device-work %s",
                       buf_c_str(&list), buf_c_str(&condition));
    buf_free(&room);
    buf_free(&list);
    buf_free(&condition);
}

void likely_work_free(struct likely_work *likely)
{
    mem_free(likely->by_track);
    likely->by_track = NULL;
}
