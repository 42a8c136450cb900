#include "format/readers/chrome/ascend.h"

#include "common/base/mem.h"
#include "format/event/facts.h"
#include "format/ingest/held.h"
#include "format/ingest/rewrite.h"
#include "format/ingest/tape.h"
#include "format/vocabulary/argument_facts.h"
#include "format/vocabulary/name_rules.h"

enum task {
    UNNAMED,
    COMPUTES,
    COMMUNICATES,
    COPIES,
    FILLS,
    CONTROLS, /* waits, signals and the like, which keep no core busy */
};

static const struct name_rule type_rules[] = {
    {CONTROLS, "wait record notify ^event write&value ^profil place&holder ^model_ ^label_ "
               "^stream_ maintenance"},
    {COMMUNICATES, "^communication ^hccl ^comm_ ^rdma reduce&inline reduce_async"},
    {COPIES, "memcpy dma"},
    {FILLS, "^memset"},
    {COMPUTES, "core cpu ^mix_ ^kernel"},
};
static struct name_rules types = NAME_RULES(type_rules);

/* The kernels that HCCL runs on the cores and the CPUs. */
static const struct name_rule hccl_rules[] = {
    {true, "^hcom_ ^aivkernel ^hccl aicpukernel$ ^aiv_all ^aiv_reduce_scatter ^aiv_broadcast"},
};
static struct name_rules hccl_names = NAME_RULES(hccl_rules);

static bool has_arg(const struct ev_shape *shape, const char *key)
{
    struct ev_arg arg;

    return ev_find_arg(shape->args, str_of(key), &arg);
}

static bool has_small_letter(struct str text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] >= 'a' && text.ptr[i] <= 'z')
            return true;
    }
    return false;
}

/* A task that is no operator is named after its type, even where that is given as "Other". */
static enum task task_of(const struct ev_shape *shape)
{
    int task = name_rules_verdict(&types, literal_argument(shape, "Task Type"), UNNAMED);

    if (task == UNNAMED && !has_small_letter(shape->name))
        task = name_rules_verdict(&types, shape->name, UNNAMED);
    if (task <= COMPUTES)
        task = name_rules_verdict(&hccl_names, shape->name, false) ? COMMUNICATES : COMPUTES;
    return (enum task)task;
}

static void describe_task(struct meaning *meaning)
{
    static const enum ev_kind kinds[] = {[COMPUTES] = EV_KERNEL,
                                         [COMMUNICATES] = EV_KERNEL,
                                         [COPIES] = EV_MEMCPY,
                                         [FILLS] = EV_MEMSET,
                                         [CONTROLS] = EV_SYNC};
    enum task task = task_of(&meaning->shape);

    meaning->shape.kind = (uint8_t)kinds[task];
    meaning->shape.class = task == COMMUNICATES ? EV_COMM : EV_NO_CLASS;
}

/* In hcom_allReduce__503_98_1, the first number stands for the group. */
static struct str group_facts(struct str name, struct arena *arena)
{
    const char *numbers = str_find(name, STR("__"));
    struct str rest = numbers ? str_between(numbers + 2, name.ptr + name.len) : STR("");
    struct str group = str_split(&rest, '_');
    struct buf facts = {0};

    if (rest.len)
        ev_facts_add_text(&facts, EV_FACT_GROUP, group);
    struct str kept = arena_copy(arena, buf_str(&facts));
    buf_free(&facts);
    return kept;
}

void ascend_describe(struct meaning *meaning, struct str layout, struct arena *arena)
{
    struct ev_shape *shape = &meaning->shape;

    if (has_arg(shape, "Thread Id")) {
        if (!has_arg(shape, "Mode") || !has_arg(shape, "level"))
            return;
        shape->kind = EV_API;
        meaning->traits |= TRAIT_GUEST;
    } else if (has_arg(shape, "Task Type") && has_arg(shape, "Task Id")) {
        describe_task(meaning);
        meaning->traits |= TRAIT_NPU_STREAM;
    } else if (str_starts(shape->name, STR("hcom_"))) {
        shape->kind = EV_KERNEL;
        shape->class = EV_COMM;
        shape->facts = group_facts(shape->name, arena);
        meaning->traits |= TRAIT_NPU_COLLECTIVE;
    } else {
        return;
    }
    /* The call that an id stands for is recorded only at some levels. */
    meaning->traits |= TRAIT_NEEDS_ARROWS;
    meaning->correlation = field_at(layout, "args/connection_id", arena);
}

/* The label is "NPU 4", or just "NPU". */
static void place_on_device(struct ingest *ingest, uint32_t track, unsigned traits)
{
    struct ingest_place place = ingest_place_of(ingest, track);
    struct str label = ingest_describe_track(ingest, track).process_label;

    if (!str_is(str_split(&label, ' '), "NPU") || !parse_i64(label, &place.device) ||
        place.device < 0)
        place.device = 0;
    place.has_stream &= !(traits & TRAIT_NPU_COLLECTIVE);
    ingest_move_track(ingest, track, &place);
}

struct relation {
    bool is_collective;
    struct ingest_shape as_part; /* of one, if its id is not 0 */
};

static void relate_to_collectives(struct ingest *ingest, struct ev_shape *shape, uint32_t role,
                                  void *answer)
{
    struct relation *relation = answer;
    bool is_task = has_arg(shape, "Task Type");

    (void)role;
    *relation =
        (struct relation){.is_collective = !is_task && str_starts(shape->name, STR("hcom_"))};
    if (is_task && task_of(shape) == COMMUNICATES) {
        shape->kind = EV_DEVICE_RANGE;
        relation->as_part = ingest_shape(ingest, shape);
    }
}

struct recounting {
    struct ingest *ingest;
    struct held_cache relations;
    struct tape spans; /* the start and the end of each collective */
    uint64_t first_unended;
};

static struct relation relation_of(struct recounting *recounting, const struct ingest_event *event)
{
    if (event->shape.kind != EV_KERNEL)
        return (struct relation){0};
    return *(const struct relation *)held_cache_get(&recounting->relations, recounting->ingest,
                                                    event->shape.id, 0);
}

static bool list_collective(void *context, struct ingest_event *event)
{
    struct recounting *recounting = context;

    if (relation_of(recounting, event).is_collective) {
        tape_append(&recounting->spans, (uint64_t)event->start_ns);
        tape_append(&recounting->spans, (uint64_t)(event->start_ns + event->dur_ns));
    }
    return true;
}

/* Takes events in stream order. */
static bool meets_collective(struct recounting *recounting, const struct ingest_event *event)
{
    struct tape *spans = &recounting->spans;
    uint64_t *at = &recounting->first_unended;

    while (*at < tape_length(spans) && (int64_t)tape_at(spans, *at + 1) < event->start_ns)
        *at += 2;
    return *at < tape_length(spans) &&
           (int64_t)tape_at(spans, *at) <= event->start_ns + event->dur_ns;
}

static bool count_task_once(void *context, struct ingest_event *event)
{
    struct ingest_shape as_part = relation_of(context, event).as_part;

    if (as_part.id && meets_collective(context, event))
        event->shape = as_part;
    return true;
}

/* Where a whole collective is recorded, its tasks on the streams only repeat it. They may begin
 * before it does, so the collectives are listed first. */
static void count_collectives_once(struct ingest *ingest)
{
    struct recounting *recounting = mem_zalloc(1, sizeof *recounting);

    recounting->ingest = ingest;
    recounting->relations =
        (struct held_cache){sizeof(struct relation), .work_out = relate_to_collectives};
    tape_reset(&recounting->spans, 64 * KIB);
    ingest_rewrite(ingest, list_collective, recounting);
    ingest_rewrite(ingest, count_task_once, recounting);
    tape_reset(&recounting->spans, 0);
    held_cache_free(&recounting->relations);
    mem_free(recounting);
}

void ascend_finish(struct chrome_reading *reading)
{
    struct ingest *ingest = reading->ingest;

    for (uint32_t i = 0, count = ingest_track_count(ingest); i < count; i++) {
        if (chrome_traits_of(reading, i) & TRAIT_ASCEND)
            place_on_device(ingest, i, chrome_traits_of(reading, i));
    }
    if (reading->traits & TRAIT_NPU_COLLECTIVE)
        count_collectives_once(ingest);
    ev_source_set(ingest_sources(ingest), ingest_source(ingest, 0)->source, STR("producer"),
                  STR("Ascend profiler"));
}
