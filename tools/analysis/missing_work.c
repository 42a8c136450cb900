#include "tools/analysis/missing_work.h"

#include "common/base/number.h"
#include "format/event/omissions.h"

static uint64_t count_in(const struct ev_source *source, const char *key)
{
    uint64_t count;

    return parse_u64(ev_source_property(source, str_of(key)), &count) ? count : 0;
}

struct launch_counts launch_counts_of(const struct ev_source *source)
{
    return (struct launch_counts){count_in(source, EV_LAUNCHES),
                                  count_in(source, EV_LAUNCHES_WITHOUT_WORK)};
}

enum missing_work why_no_work(const struct ev_source *source, bool others_have_work)
{
    struct launch_counts launches = launch_counts_of(source);

    /* A launch that owned work shows that there was some, as before a filter by step. */
    if (launches.all > launches.without_work ||
        ev_omits(source, (struct ev_omission_set){EV_OMITS_SOURCE | EV_OMITS_OUTSIDE_WINDOW,
                                                  .kinds = EV_WORK_KINDS}))
        return WORK_FILTERED;
    if (ev_source_note(source, "profiler-error"))
        return WORK_PROFILER_ERROR;
    if (ev_source_note(source, "unknown-device") || ev_source_note(source, "plane-without-work"))
        return WORK_UNDECLARED;
    if (launches.all)
        return WORK_NOT_RECORDED;
    return others_have_work && source->flags & EV_SOURCE_PROVISIONAL ? WORK_ELSEWHERE
                                                                     : WORK_UNEXPLAINED;
}

static void quote_error(struct buf *text, const struct ev_source *source)
{
    struct str found = ev_source_note(source, "profiler-error")->text;
    const char *quote_end = found.len ? memrchr(found.ptr, '"', found.len) : NULL;

    buf_add_str(text, quote_end ? str_between(found.ptr, quote_end + 1) : found);
}

void add_why_no_work(struct buf *text, const struct ev_source *source, enum missing_work why,
                     const uint64_t *counts)
{
    static const char *const clauses[] = {
        [WORK_FILTERED] = "a filter upstream kept none of the work",
        [WORK_UNDECLARED] = "the device may be an unknown one, whose work needs --device-work",
        [WORK_NOT_RECORDED] = "work was launched, but the profiler recorded none of it",
        [WORK_ELSEWHERE] =
            "it names no rank, and is taken for a process that only serves the ranks",
        [WORK_UNEXPLAINED] = "the program used no device, or only the host was recorded",
    };

    if (why == WORK_PROFILER_ERROR)
        quote_error(text, source);
    else if (why == WORK_UNEXPLAINED && counts[EV_OP])
        buf_add_str(text, STR("the model ran on the CPU, or the profiler's device tracing was off "
                              "or failed to start"));
    else
        buf_add_str(text, str_of(clauses[why]));
}

enum ev_kind ev_best_host_kind(const uint64_t *counts)
{
    static const enum ev_kind kinds[] = {EV_OP,  EV_API, EV_RANGE,  EV_FRAME,
                                         EV_MPI, EV_OS,  EV_SAMPLE, EV_OTHER};

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (counts[kinds[i]])
            return kinds[i];
    }
    return EV_KIND_COUNT;
}
