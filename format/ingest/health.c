#include "format/ingest/health.h"

#include <inttypes.h>

#include "common/base/mem.h"
#include "common/base/number.h"
#include "format/event/facts.h"

/* Kernels of one stream overlap by microseconds in healthy traces. */
#define RUNAWAY_OVERLAP_NS (500 * NS_PER_MS)
/* The last work on a stream has nothing to overlap, so only its length can give it away. */
#define WORK_MAX_NS (86400 * NS_PER_S)
#define LOST_LAUNCHES_MIN 5
#define LOST_LAUNCHES_ONE_IN 100
#define SHARED_IDS_MIN 3
#define SHARED_IDS_ONE_IN 10
/* Launches that are still queued when the recording stops own no work. A queue holds about 1,024
 * of them, so more than a few queues' worth is something else. So is a launch that comes when the
 * device has been silent for longer than any kernel could have kept it busy. */
#define QUEUED_LAUNCHES_MAX 4096
#define QUEUED_SILENCE_NS (100 * NS_PER_MS)
/* A delay is worth a note from this length, and from this part of the recording. */
#define LONG_DELAY_NS (10 * NS_PER_MS)
#define LONG_DELAY_ONE_IN 20
#define SILENCE_MAX_NS (86400 * NS_PER_S)
#define NAME_SHOWN 120

/* Of the work on a track so far, that which ends last. */
struct latest_work {
    int64_t end_ns;
    int64_t dur_ns; /* 0 once it has been counted */
    uint32_t shape;
    uint32_t sweep; /* a source is swept twice if steps are found for it */
};

struct health_watch health_new(struct ingest *ingest)
{
    return (struct health_watch){
        .ingest = ingest,
        .by_track = mem_zalloc(ingest->tracks.places.count, sizeof(struct latest_work)),
        .idle_launches = spool_with(64 * KIB)};
}

void health_free(struct health_watch *health)
{
    mem_free(health->by_track);
    spool_free(&health->idle_launches);
    buf_free(&health->busy_steps);
    likely_work_free(&health->likely_work);
}

void health_begin(struct health_watch *health)
{
    spool_free(&health->idle_launches);
    health->busy_steps.len = 0;
    likely_work_free(&health->likely_work);
    health->sweep++;
    health->seen = (struct health_signs){
        .last_start_ns = EV_NONE, .last_owning_launch_ns = EV_NONE, .last_wait_ns = EV_NONE};
}

static void count_runaway(struct health_signs *seen, struct latest_work *latest)
{
    seen->runaways++;
    if (latest->dur_ns > seen->worst_runaway_dur_ns) {
        seen->worst_runaway_dur_ns = latest->dur_ns;
        seen->worst_runaway = latest->shape;
    }
    latest->dur_ns = 0;
}

int64_t health_see_work(struct health_watch *health, const struct record *work)
{
    struct health_signs *seen = &health->seen;
    struct latest_work *latest = &health->by_track[work->track];
    int64_t end_ns = record_end_ns(work);

    int64_t idle_ns = seen->work ? MAX(work->start_ns - seen->work_end_ns, 0) : INT64_MAX;

    if (seen->work++ == 0)
        seen->first_work_ns = seen->work_end_ns = work->start_ns;
    seen->work_end_ns = MAX(seen->work_end_ns, end_ns);
    seen->longest_work_ns = MAX(seen->longest_work_ns, -work->minus_dur_ns);
    seen->last_work_ns = work->start_ns;
    seen->has_kernel |= work->kind == EV_KERNEL;
    if (latest->sweep != health->sweep || end_ns >= latest->end_ns) {
        *latest = (struct latest_work){end_ns, -work->minus_dur_ns, work->shape, health->sweep};
        if (UNLIKELY(latest->dur_ns > WORK_MAX_NS))
            count_runaway(seen, latest);
    } else if (latest->dur_ns && latest->end_ns - end_ns > RUNAWAY_OVERLAP_NS &&
               tracks_place(&health->ingest->tracks, work->track).has_stream) {
        count_runaway(seen, latest);
    }
    return idle_ns;
}

void health_see_wait(struct health_watch *health, const struct record *call)
{
    if (health->wait_shape != call->shape) {
        struct buf room = {0};
        struct ev_shape shape = dictionary_load(&health->ingest->dictionary, call->shape, &room);
        health->waits_for_event = ev_shape_fact(&shape, EV_FACT_WAIT) == EV_HOST_WAITS_FOR_EVENT;
        health->wait_shape = call->shape;
        buf_free(&room);
    }
    if (!health->waits_for_event)
        health->seen.last_wait_ns = call->start_ns;
}

void health_see_delay(struct health_watch *health, int64_t start_ns, int64_t idle_ns,
                      int64_t launch_end_ns)
{
    int64_t delay_ns = MIN(idle_ns, start_ns - launch_end_ns);

    if (delay_ns > health->seen.longest_delay_ns) {
        health->seen.longest_delay_ns = delay_ns;
        health->seen.longest_delay_end_ns = start_ns;
    }
}

void health_see_busy_step(struct health_watch *health, uint32_t ordinal)
{
    struct buf *bits = &health->busy_steps;

    while (bits->len <= ordinal / 8)
        buf_add_char(bits, 0);
    ((unsigned char *)bits->ptr)[ordinal / 8] |= (unsigned char)(1U << ordinal % 8);
}

void health_see_launch(struct health_watch *health, int64_t start_ns, bool owns_work)
{
    struct health_signs *seen = &health->seen;

    seen->launches++;
    if (owns_work)
        seen->last_owning_launch_ns = MAX(seen->last_owning_launch_ns, start_ns);
    else
        spool_append(&health->idle_launches, &start_ns, sizeof start_ns);
}

static void note_lost_launches(struct health_watch *health, struct ev_source *source)
{
    const struct health_signs *seen = &health->seen;
    uint64_t idle = spool_size(&health->idle_launches) / sizeof(int64_t);
    int64_t edge_ns =
        seen->last_owning_launch_ns != EV_NONE ? seen->last_owning_launch_ns : seen->last_work_ns;
    uint64_t lost = 0;
    int64_t starts_ns[512];

    for (uint64_t done = 0, count; done < idle; done += count) {
        count = MIN(idle - done, COUNT_OF(starts_ns));
        spool_read(&health->idle_launches, done * sizeof(int64_t), starts_ns,
                   (size_t)count * sizeof(int64_t));
        for (size_t i = 0; i < count; i++)
            lost +=
                seen->work == 0 || starts_ns[i] < MAX(edge_ns, seen->last_wait_ns) ||
                starts_ns[i] - seen->work_end_ns > MAX(seen->longest_work_ns, QUEUED_SILENCE_NS);
    }
    if (idle - lost > QUEUED_LAUNCHES_MAX)
        lost = idle;
    if (lost >= LOST_LAUNCHES_MIN && lost * LOST_LAUNCHES_ONE_IN >= seen->launches)
        ingest_note_on(health->ingest, source, "launches-without-work", EV_DOUBT, lost,
                       "%" PRIu64 " of %" PRIu64 " kernel and graph launches own no device work, "
                       "so the device was busier than it seems; %s",
                       lost, seen->launches,
                       seen->work ? "the profiler lost kernels, so record fewer steps or raise its "
                                    "buffer size"
                                  : "record with kernel tracing on, or if the kernels are in a "
                                    "file of their own give that too");
}

/* Ranks in containers may all have one pid. */
static void note_shared_ids(struct health_watch *health, struct ev_source *source)
{
    uint64_t shared = health->seen.shared_ids;

    if (shared >= SHARED_IDS_MIN && shared * SHARED_IDS_ONE_IN >= health->seen.launches &&
        !ev_source_note(source, "shared-ids"))
        ingest_note_on(health->ingest, source, "shared-ids", EV_DOUBT, shared,
                       "%" PRIu64 " launches have the correlation id of an earlier one, as when "
                       "traces are merged, so launches, operators and the causes of gaps may be "
                       "another's; give each trace by itself",
                       shared);
}

static void note_empty_steps(struct health_watch *health, struct ev_source *source, uint32_t steps)
{
    const struct buf *bits = &health->busy_steps;
    uint64_t empty = 0;

    for (uint32_t ordinal = 2; ordinal < steps; ordinal++)
        empty += ordinal / 8 >= bits->len || !(bits->ptr[ordinal / 8] >> ordinal % 8 & 1);
    if (empty && health->seen.work)
        ingest_note_on(health->ingest, source, "steps-without-work", EV_DOUBT, empty,
                       "no device work in %" PRIu64 " of %" PRIu32 " steps, not counting the first "
                       "and last, so the profiler may have lost it and idle time may be too high; "
                       "see evidle --by step",
                       empty, steps);
}

static void note_runaways(struct health_watch *health, struct ev_source *source)
{
    const struct health_signs *seen = &health->seen;
    struct buf room = {0};

    if (seen->runaways == 0)
        return;
    struct str name = dictionary_load(&health->ingest->dictionary, seen->worst_runaway, &room).name;
    name.len = MIN(name.len, NAME_SHOWN);
    ingest_note_on(health->ingest, source, "runaway-kernel", EV_DOUBT, seen->runaways,
                   "'%.*s' lasts %s%s (%" PRIu64
                   " like it in all), so its end is likely wrong and busy time too high; it is "
                   "kept, and evfilter --max-dur leaves it out",
                   STR_ARG(name), readable_ns(seen->worst_runaway_dur_ns).text,
                   seen->worst_runaway_dur_ns > WORK_MAX_NS
                       ? ", which is over a day"
                       : " and runs far past the next work on its stream",
                   seen->runaways);
    buf_free(&room);
}

static void note_long_delay(struct health_watch *health, struct ev_source *source)
{
    const struct health_signs *seen = &health->seen;
    int64_t delay_ns = seen->longest_delay_ns;
    int64_t from_ns = MIN(seen->first_work_ns, seen->longest_delay_end_ns - delay_ns);

    /* Work that the profiler lost explains it well enough. */
    if (delay_ns < MAX(LONG_DELAY_NS, (seen->work_end_ns - from_ns) / LONG_DELAY_ONE_IN) ||
        ev_source_note(source, "launches-without-work"))
        return;
    bool is_first = seen->longest_delay_end_ns == seen->first_work_ns;
    ingest_note_on(health->ingest, source, "unexplained-wait", EV_INFO, 1,
                   "%s waits %s for the device after its launch, and nothing recorded explains it: "
                   "likely %s; the host is not to blame for that time",
                   is_first ? "the first work" : "some work", readable_ns(delay_ns).text,
                   is_first ? "work from before the recording, or another process on the device"
                            : "another process on the device, or work from before the recording");
}

static void set_count(struct health_watch *health, struct ev_source *source, struct str key,
                      uint64_t count)
{
    char digits[NUMBER_TEXT_MAX];

    ev_source_set(&health->ingest->owner, source, key, str_between(digits, put_u64(digits, count)));
}

void health_count_launches(struct health_watch *health, struct ev_source *source)
{
    uint64_t idle = spool_size(&health->idle_launches) / sizeof(int64_t);

    if (idle == 0 || ev_source_property(source, STR(EV_LAUNCHES)).len)
        return;
    set_count(health, source, STR(EV_LAUNCHES), health->seen.launches);
    set_count(health, source, STR(EV_LAUNCHES_WITHOUT_WORK), idle);
}

void health_conclude(struct health_watch *health, struct ev_source *source, uint32_t steps)
{
    note_lost_launches(health, source);
    note_shared_ids(health, source);
    note_empty_steps(health, source, steps);
    note_runaways(health, source);
    if (!(source->flags & EV_SOURCE_HOST_ONLY))
        likely_work_note(&health->likely_work, health->ingest, source,
                         health->seen.has_kernel ? KNOWS_KERNELS
                         : health->seen.work     ? KNOWS_ONLY_TRANSFERS
                                                 : KNOWS_NO_WORK);
    if (steps == 0 && health->ingest->options->step_marker && !health->ingest->options->finds_steps)
        ingest_note_on(health->ingest, source, "no-step-marker", EV_INFO, 1,
                       "no host event matches --step-marker, so there are no steps; evkern --kind "
                       "range,op lists the names");
    if (health->seen.longest_silence_ns > SILENCE_MAX_NS)
        ingest_note_on(health->ingest, source, "stray-times", EV_DOUBT, 1,
                       "nothing starts for %" PRId64 " days, so some events are on another clock "
                       "and spans may be far too long; evfilter --from or --to leaves them out",
                       health->seen.longest_silence_ns / SILENCE_MAX_NS);
    else
        note_long_delay(health, source);
}
