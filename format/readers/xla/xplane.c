/* An XPlane file's planes and lines. */
#include <inttypes.h>

#include "common/base/text.h"
#include "format/readers/xla/xla.h"
#include "format/readers/xla/xplane_state.h"

enum {
    SPACE_PLANE = PROTO_BYTES(1),
    SPACE_ERROR = PROTO_BYTES(2),
    SPACE_WARNING = PROTO_BYTES(3),
    SPACE_HOST = PROTO_BYTES(4),

    PLANE_NAME = PROTO_BYTES(2),
    PLANE_LINE = PROTO_BYTES(3),
    PLANE_EVENT_METADATA = PROTO_BYTES(4),
    PLANE_STAT_METADATA = PROTO_BYTES(5),
    PLANE_STAT = PROTO_BYTES(6),

    LINE_ID = PROTO_VARINT(1),
    LINE_NAME = PROTO_BYTES(2),
    LINE_TIMESTAMP_NS = PROTO_VARINT(3),
    LINE_EVENT = PROTO_BYTES(4),
    LINE_DISPLAY_NAME = PROTO_BYTES(11),

    /* These are fields' numbers. */
    ENTRY_KEY = 1,
    ENTRY_VALUE = 2,
    STAT_METADATA_NAME = 2,

    QUOTED_BYTES_MAX = 300,
    MESSAGES_SHOWN = 8,
};

/* Whether the fields of a part came to its end. If not, sets the error. */
static bool is_sound(struct xplane *xplane, const struct proto_range *range, const char *what)
{
    return !range->fault || proto_file_refuse(&xplane->file, range->at, what);
}

static bool check_line(struct xplane *xplane, struct proto_range line)
{
    bool has_event = false;

    for (struct proto_field field; proto_file_next(&xplane->file, &line, &field);) {
        has_event |= field.tag == LINE_EVENT;
        xplane->has_late_headers |= has_event && field.tag < LINE_EVENT;
    }
    return is_sound(xplane, &line, "a line of events");
}

static bool check_plane(struct xplane *xplane, struct proto_range plane)
{
    for (struct proto_field field; proto_file_next(&xplane->file, &plane, &field);) {
        if (field.tag == PLANE_LINE && !check_line(xplane, proto_range_inside(&plane, &field)))
            return false;
    }
    return is_sound(xplane, &plane, "a plane");
}

/* Follows the lengths down to each event's, which takes a small part of the time of reading them.
 * Shortens `space` to the planes that are whole, if the file is cut and that is accepted. */
static bool check_space(struct xplane *xplane, struct proto_range *space)
{
    struct proto_file *file = &xplane->file;
    struct proto_range rest = *space;
    struct proto_field field;

    for (uint64_t at = 0; proto_file_next(file, &rest, &field); at = rest.at) {
        if (!proto_has_bytes(&field))
            return proto_file_refuse(file, at, "the list of planes");
    }
    space->end = rest.at;
    if (rest.fault == PROTO_MALFORMED)
        return proto_file_refuse(file, rest.at, "the list of planes");
    if ((rest.fault || file->is_cut) &&
        !ingest_accept_cut(xplane->ingest, (int64_t)file->size, file->error))
        return false;
    for (rest = *space; proto_file_next(file, &rest, &field);) {
        if (field.tag == SPACE_PLANE && !check_plane(xplane, proto_range_inside(&rest, &field)))
            return false;
    }
    return true;
}

struct plane {
    struct proto_range range;
    int64_t number; /* its pid */
    bool has_lines;
    bool has_work_lines;
    uint64_t summaries; /* events on a device's other lines */
};

static bool is_unknown_device(struct str plane_name)
{
    return str_starts(plane_name, STR("/device:")) && !str_starts(plane_name, STR("/device:CPU"));
}

/* Reads what precedes a line's events. The place's texts are put in `pid` and `tid`. */
static struct xplane_line open_line(struct xplane *xplane, const struct plane *plane,
                                    struct proto_range range, struct ingest_place *place,
                                    char pid[NUMBER_TEXT_MAX], char tid[NUMBER_TEXT_MAX])
{
    struct str plane_name = buf_str(&xplane->plane_name);
    struct xplane_line line = {0};
    struct buf name = {0};
    uint64_t id = 0;

    for (struct proto_field field; proto_file_next(&xplane->file, &range, &field);) {
        if (field.tag == LINE_EVENT && name.len && !xplane->has_late_headers)
            break;
        if (field.tag == LINE_ID)
            id = field.value;
        else if (field.tag == LINE_TIMESTAMP_NS)
            line.base_ns = (int64_t)field.value;
        else if (field.tag == LINE_NAME || (field.tag == LINE_DISPLAY_NAME && name.len == 0))
            buf_set(&name, proto_file_text(&xplane->file, &range, &field));
    }
    *place = (struct ingest_place){.device = EV_NONE,
                                   .pid = str_between(pid, put_i64(pid, plane->number)),
                                   .tid = str_between(tid, put_i64(tid, (int64_t)id))};
    line.role = xla_place_track(plane_name, buf_str(&name), place);
    line.device = place->device;
    if (line.role == XLA_HOST && is_unknown_device(plane_name))
        line.role = XLA_UNKNOWN_DEVICE;
    ingest_label(xplane->ingest, place, INGEST_PROCESS_NAME, plane_name, 0);
    ingest_label(xplane->ingest, place, INGEST_THREAD_NAME, buf_str(&name), 0);
    buf_free(&name);
    return line;
}

/* Reads it only if its being a TPU's modules is as `takes_modules` says. */
static bool read_line(struct xplane *xplane, struct plane *plane, struct proto_range range,
                      bool takes_modules)
{
    struct proto_file *file = &xplane->file;
    char pid[NUMBER_TEXT_MAX];
    char tid[NUMBER_TEXT_MAX];
    struct ingest_place place;
    struct xplane_line line = open_line(xplane, plane, range, &place, pid, tid);
    uint64_t events = 0;
    struct proto_field field;

    if ((line.role == XLA_TPU_MODULES) != takes_modules)
        return true;
    line.track = ingest_track(xplane->ingest, &place);
    for (uint64_t at = range.at; proto_file_next(file, &range, &field); at = range.at) {
        if (field.tag == LINE_DISPLAY_NAME && field.value)
            ingest_label(xplane->ingest, &place, INGEST_THREAD_NAME,
                         proto_file_text(file, &range, &field), 1);
        if (field.tag != LINE_EVENT)
            continue;
        xplane_add_event(xplane, &line,
                         proto_file_message(file, &range, &field, &xplane->is_damaged),
                         (int64_t)at);
        if (UNLIKELY(xplane->is_damaged))
            return proto_file_refuse(file, at, "an event");
        proto_file_show_progress(file, at);
        events++;
    }
    if (line.role == XLA_GPU_STREAM || line.role == XLA_TPU_OPS)
        plane->has_work_lines = true;
    else if (line.role != XLA_HOST)
        plane->summaries += events;
    return is_sound(xplane, &range, "a line of events");
}

static bool read_lines(struct xplane *xplane, struct plane *plane, bool takes_modules)
{
    struct proto_range rest = plane->range;

    for (struct proto_field field; proto_file_next(&xplane->file, &rest, &field);) {
        if (field.tag == PLANE_LINE &&
            !read_line(xplane, plane, proto_range_inside(&rest, &field), takes_modules))
            return false;
    }
    return true;
}

/* Fills the table, and gathers the plane's own stats as a message. */
static bool read_tables(struct xplane *xplane, const struct plane *plane, struct buf *stats)
{
    struct proto_file *file = &xplane->file;
    struct proto_range rest = plane->range;
    struct proto_field field;

    for (uint64_t at = rest.at; proto_file_next(file, &rest, &field); at = rest.at) {
        /* The events of a plane without lines are the programs, which can be very large. */
        bool is_event = field.tag == PLANE_EVENT_METADATA && plane->has_lines;
        if (field.tag == PLANE_STAT)
            buf_add_str(stats, proto_file_bytes(file, at, rest.at - at));
        if (!is_event && field.tag != PLANE_STAT_METADATA)
            continue;
        struct proto_message entry = proto_file_message(file, &rest, &field, &xplane->is_damaged);
        struct proto_key key = {is_event ? XPLANE_EVENT_METADATA : XPLANE_STAT_NAMES,
                                proto_find_number(entry, ENTRY_KEY)};
        struct str name =
            proto_find_text(proto_find_message(entry, ENTRY_VALUE), STAT_METADATA_NAME);
        proto_table_put(&xplane->table, key, is_event ? proto_find_text(entry, ENTRY_VALUE) : name);
        if (xplane->is_damaged)
            return proto_file_refuse(file, at, "a name");
    }
    return true;
}

static void use_plane_stats(struct xplane *xplane, struct str message)
{
    struct ingest_place place = {.device = EV_NONE};
    struct buf stats = {0};
    struct ev_arg arg;
    int64_t start_ns;

    xplane_spell_stats(xplane, proto_message_of(message, &xplane->is_damaged), PLANE_STAT >> 3,
                       &stats);
    if (xla_place_track(buf_str(&xplane->plane_name), STR(""), &place) != XLA_HOST)
        xplane_describe_device(xplane->ingest, place.device, buf_str(&stats));
    if (ev_find_arg(buf_str(&stats), STR("profile_start_time"), &arg) &&
        parse_i64(arg.json, &start_ns))
        ingest_source(xplane->ingest, 0)->base_ns = start_ns;
    buf_free(&stats);
}

static void note_plane_without_work(struct xplane *xplane, const struct plane *plane)
{
    struct buf name = {0};

    text_add_shortened(&name, buf_str(&xplane->plane_name), QUOTED_BYTES_MAX);
    ingest_note(xplane->ingest, "plane-without-work", EV_INFO, plane->summaries,
                "%s has %" PRIu64 " event%s, but no line that is known to hold a device's work; "
                "they count as work only where trace2ev --device-work says so",
                buf_c_str(&name), plane->summaries, plane->summaries == 1 ? "" : "s");
    buf_free(&name);
}

static bool read_plane(struct xplane *xplane, struct proto_range range, int64_t number)
{
    struct plane plane = {range, .number = number};
    struct buf stats = {0};

    xplane->plane_name.len = 0;
    for (struct proto_field field; proto_file_next(&xplane->file, &range, &field);) {
        plane.has_lines |= field.tag == PLANE_LINE;
        if (field.tag == PLANE_NAME)
            buf_set(&xplane->plane_name, proto_file_text(&xplane->file, &range, &field));
    }
    /* Each of the host's tracers may have a plane, but they see the same threads. */
    if (str_starts(buf_str(&xplane->plane_name), STR("/host:")))
        plane.number = 0;

    bool is_read = read_tables(xplane, &plane, &stats);
    use_plane_stats(xplane, buf_str(&stats));
    if (xplane->is_damaged)
        is_read = proto_file_refuse(&xplane->file, plane.range.at, "a plane");
    is_read = is_read && read_lines(xplane, &plane, true) && read_lines(xplane, &plane, false);
    if (plane.summaries && !plane.has_work_lines)
        note_plane_without_work(xplane, &plane);
    buf_free(&stats);
    proto_table_free(&xplane->table);
    proto_forms_free(&xplane->forms);
    xplane_runs_free(&xplane->runs);
    return is_read;
}

/* The profiler says here, among other things, that it dropped events. */
static void note_message(struct ingest *ingest, struct str message, bool is_error)
{
    bool is_loss = is_error || str_contains_any_case(message, STR("drop"));
    struct buf text = {0};

    text_add_shortened(&text, message, QUOTED_BYTES_MAX);
    ingest_note(ingest, is_error ? "profiler-error" : "profiler-warning",
                is_loss ? EV_DOUBT : EV_INFO, 1, "the profiler says \"%s\"; %s", buf_c_str(&text),
                is_loss ? "events may be missing, so see to that and record again"
                        : "see whether that matters to you");
    buf_free(&text);
}

static void set_property(struct ingest *ingest, struct str key, struct str value)
{
    ev_source_set(ingest_sources(ingest), ingest_source(ingest, 0)->source, key, value);
}

static void read_space(struct xplane *xplane, struct proto_range space)
{
    struct proto_file *file = &xplane->file;
    int64_t planes = 0;
    uint64_t hosts = 0;
    uint64_t messages[2] = {0};

    for (struct proto_field field; proto_file_next(file, &space, &field);) {
        bool is_error = field.tag == SPACE_ERROR;
        if (field.tag == SPACE_PLANE &&
            !read_plane(xplane, proto_range_inside(&space, &field), ++planes))
            return;
        if ((is_error || field.tag == SPACE_WARNING) && messages[is_error]++ < MESSAGES_SHOWN)
            note_message(xplane->ingest, proto_file_text(file, &space, &field), is_error);
        if (field.tag == SPACE_HOST && hosts++ == 0)
            set_property(xplane->ingest, STR("host"), proto_file_text(file, &space, &field));
    }
    if (hosts > 1)
        ingest_note(xplane->ingest, "several-hosts", EV_DOUBT, hosts,
                    "the file names %" PRIu64 " hosts, whose devices and launches cannot be told "
                    "apart; convert each host's own file",
                    hosts);
    proto_note_nameless(xplane->ingest, xplane->nameless);
    set_property(xplane->ingest, STR("producer"), STR("XLA profiler"));
}

/* Decoding as UTF-8 leaves U+FFFD in place of most bytes above 127, which lengths are made of. */
static bool was_taken_for_text(struct str head)
{
    struct str mark = STR("\xef\xbf\xbd");
    const char *first = str_find((struct str){head.ptr, MIN(head.len, 8)}, mark);

    return first && str_find(str_between(first + mark.len, head.ptr + head.len), mark);
}

static bool read_file(struct trace_file *file, struct ingest *ingest, struct error *error)
{
    size_t share = ingest_reader_memory(ingest) / 8;

    if (trace_file_repeats_capture(file, ingest))
        return true;
    if (was_taken_for_text(file->head))
        return error_set(error,
                         "%s: byte 1: this XPlane protobuf was rewritten as if it were text, "
                         "which cannot be undone; copy it again, as binary",
                         file->input->name);

    struct xplane xplane = {ingest, proto_file_open(file->input, file->path, share, error),
                            .table = proto_table_with(2 * share),
                            .forms = {MAP_OF(struct xplane_form), .memory = 4 * share},
                            .runs = xplane_runs_with(share)};
    struct proto_range space = proto_file_whole(&xplane.file);

    ingest_trust_time_zero(ingest);
    if (!error->failed && check_space(&xplane, &space))
        read_space(&xplane, space);
    proto_file_close(&xplane.file);
    buf_free(&xplane.plane_name);
    draft_free(&xplane.draft);
    return !error->failed;
}

/* By the name of the first plane, which only its id can precede. */
static enum trace_match recognise(const struct trace_file *file)
{
    static const char *const starts[] = {"/host:",    "/device:", "/virtualdevice:", "#Chip",
                                         "Host CPUs", "Syscalls", "Task Environment"};
    struct str head = {file->head.ptr, MIN(file->head.len, 64)};

    for (size_t i = 0; i < COUNT_OF(starts) && str_starts(head, STR("\n")); i++) {
        const char *name = str_find(head, str_of(starts[i]));
        if (name && name - head.ptr >= 4 && name[-2] == PLANE_NAME)
            return TRACE_YES;
    }
    return TRACE_NO;
}

static void add_capture_name(const struct trace_file *file, struct buf *name)
{
    struct str stem;

    trace_file_stem(file, ".xplane.pb", &stem);
    buf_add_str(name, stem);
}

const struct trace_reader xplane_reader = {"XPlane",
                                           recognise,
                                           read_file,
                                           add_capture_name,
                                           .richness = XPLANE_RICHNESS,
                                           .add_copy_name = xla_add_copy_name};
