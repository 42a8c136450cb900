#include "tools/trace2ev/convert.h"

#include <pthread.h>
#include <sys/stat.h>

#include "common/base/mem.h"
#include "common/base/threads.h"
#include "common/io/archive.h"
#include "format/ingest/finish.h"
#include "format/readers/sqlite_file.h"
#include "tools/shared/warnings.h"
#include "tools/trace2ev/members.h"

/* With less than these, more threads would only spill more. */
#define CONVERTER_MEMORY_MIN (12 * MIB)
#define WORKER_MEMORY_MIN (6 * MIB)
/* Each converter's input buffers, decompressor and tables, outside its ingest's share. */
#define CONVERTER_OVERHEAD (3 * MIB / 2)
/* What converting a file without a spill can take, in multiples of its size: it may be compressed.
 */
#define MEMORY_PER_BYTE 6

struct conversion {
    const struct plan *plan;
    const struct convert_options *options;
    struct ev_writer *writer;
    size_t converter_memory;
    size_t workers;

    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    size_t taken;
    size_t turn; /* the capture whose converter may use the writer and all below */

    struct ev_sources written;
    struct ev_finding_printer printer;
    size_t lost;
};

struct converter {
    struct conversion *conversion;
    struct ingest *ingest;
    size_t capture;
};

static void await_turn(struct converter *converter)
{
    struct conversion *conversion = converter->conversion;

    pthread_mutex_lock(&conversion->lock);
    while (conversion->turn != converter->capture)
        pthread_cond_wait(&conversion->turn_passed, &conversion->lock);
    pthread_mutex_unlock(&conversion->lock);
}

/* Adds a source to the output, once the captures before its own have been written. */
static struct ev_source *admit(void *context, const struct ev_source *original)
{
    struct converter *converter = context;
    struct conversion *conversion = converter->conversion;

    await_turn(converter);
    if (conversion->written.count && conversion->options->ingest.rank != EV_NONE)
        die_usage("--rank is for one source, and %.*s is a second; convert each on its own",
                  STR_ARG(original->name));
    struct ev_source *source = ev_sources_add_copy(&conversion->written, original);
    if (!source)
        ingest_die_of_too_many_sources(conversion->plan->captures[converter->capture].name);
    ev_sources_settle_rank(&conversion->written, source);
    for (const struct ev_note *note = source->notes; note; note = note->next)
        ev_print_finding(&conversion->printer, source, note);
    return source;
}

/* Waits its turn, so that the error shown is the first in the order of the operands. */
static void fail_input(struct converter *converter, const char *name, const char *reason)
{
    struct conversion *conversion = converter->conversion;
    struct buf text = {0};

    await_turn(converter);
    if (!conversion->options->keep_going)
        die("%s", reason);
    diag_error("%s", reason);
    buf_printf(&text, "this input could not be read, and is in no figure: %s", reason);
    struct ev_note note = {STR("input-lost"), EV_DOUBT, 1, buf_str(&text), .shown = true};
    struct ev_source lost = {.flags = EV_SOURCE_LOST,
                             .name = str_of(name),
                             .rank = ev_rank_in_name(str_of(name)),
                             .origin_ns = EV_NONE,
                             .notes = &note};
    if (conversion->options->ingest.rank != EV_NONE)
        lost.rank = conversion->options->ingest.rank;
    struct ev_source *source = admit(converter, &lost);
    ev_write_section(conversion->writer, &source, 1);
    conversion->lost++;
    buf_free(&text);
}

static bool finish(struct converter *converter, const struct trace_reader *reader,
                   struct error *error)
{
    struct ingest_sink sink = {converter->conversion->writer, admit, converter,
                               converter->conversion->options->collected};

    return (!reader->end_capture || reader->end_capture(converter->ingest, error)) &&
           ingest_finish(converter->ingest, &sink, error);
}

/* Returns whether the member was taken for a trace. Keeps the first advice in *advice. */
static bool convert_member(struct converter *converter, struct input *input,
                           struct members *members, struct error *advice)
{
    const char *name = input->name;
    struct error error = {0};
    struct trace_file file;
    enum trace_match match = TRACE_YES;

    if (trace_file_open(&file, name, NULL, input, &error)) {
        const struct trace_reader *reader = trace_reader_for(&file, &match);
        bool is_short = file.head.len < TRACE_HEAD_SIZE;
        if (match == TRACE_YES && members_take(members, &file, reader)) {
            trace_file_close(&file);
            return true;
        }
        /* A log may come after its database has been read, so it fails by itself. */
        if (db_is_log(file.head) || (match < TRACE_ADVICE && is_blank_or_cut_trace(&file)))
            match = TRACE_YES;
        ingest_begin(converter->ingest, name);
        if (db_is_log(file.head))
            sqlite_refuse_log(name, &error);
        else if (match == TRACE_ADVICE)
            reader->read(&file, converter->ingest, advice);
        else if (match == TRACE_NO || (match == TRACE_PERHAPS && is_short))
            error.foreign = true;
        else if (reader->read(&file, converter->ingest, &error))
            finish(converter, reader, &error);
        trace_file_close(&file);
    }
    if (match == TRACE_ADVICE || (match != TRACE_YES && error.foreign))
        return false;
    if (error.failed)
        fail_input(converter, name, error.text);
    return true;
}

static void convert_kept(struct converter *converter, const struct members *members,
                         const struct member_capture *capture)
{
    const struct trace_reader *reader = capture->members->reader;
    struct error error = {0};
    struct trace_file file;

    ingest_begin(converter->ingest, capture->name);
    for (const struct member *member = capture->members;
         member && !error.failed && member_open(members, member, &file, &error);
         member = member->later) {
        reader->read(&file, converter->ingest, &error);
        trace_file_close(&file);
    }
    if (error.failed || !finish(converter, reader, &error))
        fail_input(converter, capture->name, error.text);
}

/* As in a directory, but the folder that was packed may itself be hidden. */
static bool is_hidden(const char *member)
{
    const char *slash = strchr(member, '/');

    if (!slash)
        return member[0] == '.';
    while ((slash = strstr(slash, "/.")) && (slash[2] == '.' || slash[2] == '/'))
        slash++;
    return slash != NULL;
}

static void convert_archive(struct converter *converter, struct trace_file *file,
                            struct error *error)
{
    struct archive_walk *walk = archive_walk_open(file->input);
    struct passed_over passed = {0};
    struct members members = members_of(file->input->name, &passed);
    struct error fault = {0}; /* of the archive itself */
    struct error advice = {0};
    size_t traces = 0;

    for (struct input *member; (member = archive_walk_next(walk, &fault));) {
        const char *name = member->name + strlen(file->input->name) + 1;
        if (is_hidden(name))
            input_close(member);
        else if (convert_member(converter, member, &members, &advice))
            traces++;
        else
            passed_over_add(&passed, name);
    }
    members_pass_over_repeated(&members);
    for (size_t i = 0; i < members.captures.count; i++) {
        const struct member_capture *capture = map_at(&members.captures, i);
        if (capture->members)
            convert_kept(converter, &members, capture);
    }
    members_free(&members);
    await_turn(converter);
    passed_over_print(&passed, file->input->name, "");
    if (fault.cut && traces && converter->conversion->options->ingest.partial) {
        ingest_begin(converter->ingest, file->name);
        ingest_source(converter->ingest, 0)->source->flags = EV_SOURCE_LOST;
        ingest_note(converter->ingest, "trace-cut", EV_DOUBT, 1,
                    "the archive is cut, so any later members are lost; copy or make it again");
        finish(converter, &(struct trace_reader){0}, error);
    } else if (fault.failed) {
        *error = fault;
    } else if (traces == 0) {
        *error = advice;
        error_set(error, "%s: there is no trace in this archive; pack the profiler's own files",
                  file->input->name);
        error->foreign = !advice.failed;
    }
    archive_walk_close(walk);
}

static bool open_path(struct trace_file *file, const char *path, struct error *error)
{
    struct stat status;
    bool is_regular = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    struct input *input = input_open(path, error);

    return input && trace_file_open(file, path, is_regular ? path : NULL, input, error);
}

static void convert_files(struct converter *converter, const struct capture *capture,
                          struct error *error)
{
    const struct trace_reader *reader = NULL;

    ingest_begin(converter->ingest, capture->name);
    for (const struct capture_file *next = capture->files; next; next = next->next) {
        struct trace_file file;
        enum trace_match match;
        if (!open_path(&file, next->path, error))
            return;
        reader = trace_reader_for(&file, &match);
        bool is_container = match < TRACE_ADVICE && is_archive(file.head);
        if (is_container)
            convert_archive(converter, &file, error);
        else
            reader->read(&file, converter->ingest, error);
        trace_file_close(&file);
        if (error->failed || is_container)
            return;
    }
    if (reader)
        finish(converter, reader, error);
}

static void convert_capture(struct converter *converter, const struct capture *capture)
{
    struct error error = {0};

    if (capture->refusal)
        error_set(&error, "%s", capture->refusal);
    else
        convert_files(converter, capture, &error);
    await_turn(converter);
    /* If nothing else was a trace either, the reason is worth an error. */
    bool is_last_and_none_read = converter->capture + 1 == converter->conversion->plan->count &&
                                 converter->conversion->written.count == 0;
    if (error.foreign && capture->may_be_no_trace && !is_last_and_none_read)
        diag_note("passed over %s, which is not a trace", capture->name);
    else if (error.failed)
        fail_input(converter, capture->name, error.text);
}

static void run_converter(void *context, size_t index)
{
    struct conversion *conversion = context;
    struct converter converter = {conversion, .ingest = ingest_new(&conversion->options->ingest,
                                                                   conversion->converter_memory,
                                                                   conversion->workers)};

    (void)index;
    pthread_mutex_lock(&conversion->lock);
    while (conversion->taken < conversion->plan->count) {
        converter.capture = conversion->taken++;
        pthread_mutex_unlock(&conversion->lock);
        convert_capture(&converter, &conversion->plan->captures[converter.capture]);
        pthread_mutex_lock(&conversion->lock);
        conversion->turn++;
        pthread_cond_broadcast(&conversion->turn_passed);
    }
    pthread_mutex_unlock(&conversion->lock);
    ingest_free(converter.ingest);
}

static size_t at_least_one(size_t count)
{
    return MAX(count, 1);
}

/* Two converters let one read while the other writes. More divide the memory, and so are used only
 * for inputs that fit all the same; otherwise the threads share each input. */
static size_t count_converters(const struct plan *plan, size_t threads, size_t memory)
{
    uint64_t needed = plan->bytes / at_least_one(plan->count) * MEMORY_PER_BYTE;
    size_t fitting = needed ? (size_t)(memory / needed) : 0;

    return at_least_one(
        MIN(MIN(threads, plan->count), MIN(MAX(fitting, 2), memory / CONVERTER_MEMORY_MIN)));
}

size_t convert(const struct plan *plan, const struct convert_options *options,
               struct ev_writer *writer)
{
    struct conversion conversion = {.plan = plan,
                                    .options = options,
                                    .writer = writer,
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .turn_passed = PTHREAD_COND_INITIALIZER,
                                    .printer.mute_missing_ranks = true};
    size_t memory = mem_reserve(1);
    size_t converters = count_converters(plan, options->threads, memory);
    conversion.converter_memory =
        memory / converters - MIN(memory / converters, CONVERTER_OVERHEAD);
    /* Workers pass their turn in a ring, so one without a CPU holds up the rest. */
    size_t threads = MIN(options->threads, threads_that_can_run());
    conversion.workers =
        at_least_one(MIN(threads / converters, conversion.converter_memory / WORKER_MEMORY_MIN));
    threads_allow(threads);
    threads_run(converters, run_converter, &conversion);

    if (!options->collected)
        ev_each_rank_finding(&conversion.written, ev_print_finding, &conversion.printer);
    ev_finish_printing_findings(&conversion.printer);
    ev_sources_free(&conversion.written);
    return conversion.lost;
}
