#include "common/sort/sorter.h"

#include <string.h>

#include "common/base/mem.h"
#include "common/base/threads.h"
#include "common/sort/run.h"

#define MEMORY_MIN (32 * KIB)
#define MEMORY_MAX (2048 * MIB)
#define SHRUNK_MIN (512 * KIB)
#define WINDOW_MIN (4 * KIB)
#define WINDOW_MAX (32 * KIB) /* larger would only push the records out of the cache */
#define SPILL_BUFFER_MAX (128 * KIB)
#define PREFETCH_AHEAD 12 /* records */

/* A run in the merge. Most comparisons need only this copy of its record's first word. */
struct head {
    int64_t key;
    struct run *run;
};

/* The records in a sorter's block, or in one half of it. */
struct load {
    uint64_t *records; /* from the front; their index follows them when they are sorted */
    size_t room_words;
    size_t used_words;
    size_t count;
    size_t newest; /* the offset of the record whose key has not been seen yet */
    int64_t least_key;
    int64_t greatest_key;
    const uint64_t *index;
    size_t next;
};

struct sorter {
    char before[THREADS_APART]; /* its neighbours on the heap may be other threads' sorters */
    struct record_order order;
    uint64_t count;
    bool reading;

    uint64_t *block;
    size_t block_words;
    size_t lent; /* bytes at its end */
    struct load held;

    /* Until it is finished, this call has `leaving`, `spill` and the last of the runs. */
    struct thread_call spilling;
    char between[THREADS_APART];
    struct load leaving;
    struct spool spill;
    struct run *runs;
    size_t run_count;
    size_t run_capacity;
    struct head *merge; /* a min-heap */
    size_t merge_count;
    bool top_taken;
    char after[THREADS_APART];
};

struct sorter *sorter_new(size_t key_words, size_t memory)
{
    struct sorter *sorter = mem_zalloc(1, sizeof *sorter);

    sorter->order.key_words = key_words;
    sorter_set_memory(sorter, memory);
    return sorter;
}

void sorter_settle_ties(struct sorter *sorter, size_t tail_at)
{
    sorter->order.tail_at = tail_at;
}

static void close_windows(struct sorter *sorter)
{
    for (size_t i = 0; i < sorter->run_count; i++)
        run_close(&sorter->runs[i]);
}

void sorter_clear(struct sorter *sorter)
{
    thread_call_finish(&sorter->spilling);
    close_windows(sorter);
    spool_clear(&sorter->spill);
    mem_reclaim(sorter->lent);
    sorter->lent = sorter->count = sorter->run_count = 0;
    sorter->held = (struct load){0};
    sorter->reading = false;
}

void sorter_set_memory(struct sorter *sorter, size_t memory)
{
    sorter_clear(sorter);
    spool_free(&sorter->spill);
    mem_free(sorter->block);
    memory = MIN(MAX(memory, MEMORY_MIN), MEMORY_MAX);
    sorter->spill = spool_with(MIN(memory / 8, SPILL_BUFFER_MAX));
    sorter->block = NULL;
    sorter->block_words = (memory - sorter->spill.memory) / sizeof(uint64_t);
}

void sorter_free(struct sorter *sorter)
{
    if (!sorter)
        return;
    sorter_set_memory(sorter, 0);
    mem_free(sorter->runs);
    mem_free(sorter->merge);
    mem_free(sorter);
}

uint64_t sorter_count(const struct sorter *sorter)
{
    return sorter->count;
}

bool sorter_has_spilled(const struct sorter *sorter)
{
    return sorter->run_count > 0;
}

static void see_newest_key(struct load *load)
{
    int64_t key = (int64_t)load->records[load->newest + 1];

    load->least_key = MIN(load->least_key, key);
    load->greatest_key = MAX(load->greatest_key, key);
}

static void sort_load(struct load *load, struct record_order order)
{
    see_newest_key(load);
    load->index = sort_block(load->records, load->count, order, load->least_key, load->greatest_key,
                             load->records + load->used_words);
}

static const uint64_t *next_of_load(void *context)
{
    struct load *load = context;

    if (load->next + PREFETCH_AHEAD < load->count)
        __builtin_prefetch(load->records +
                           (load->index[load->next + PREFETCH_AHEAD] & SORT_OFFSET_MASK) + 3);
    else if (load->next == load->count)
        return NULL;
    return load->records + (load->index[load->next++] & SORT_OFFSET_MASK);
}

static void write_leaving(void *context, size_t run)
{
    struct sorter *sorter = context;

    sort_load(&sorter->leaving, sorter->order);
    sorter->runs[run] = run_write(&sorter->spill, next_of_load, &sorter->leaving);
}

/* Leaves the spilling of what is held for the caller to start or finish. */
static void prepare_spill(struct sorter *sorter)
{
    thread_call_finish(&sorter->spilling);
    sorter->leaving = sorter->held;
    sorter->held = (struct load){0};
    if (sorter->leaving.count == 0)
        return;
    sorter->runs =
        mem_grow(sorter->runs, &sorter->run_capacity, sorter->run_count + 1, sizeof *sorter->runs);
    sorter->spilling = (struct thread_call){write_leaving, sorter, .index = sorter->run_count++};
}

static void spill_held(struct sorter *sorter)
{
    prepare_spill(sorter);
    thread_call_finish(&sorter->spilling);
}

/* `words` is the least room that will do. Once the block has overflowed, one half of it fills while
 * a spare thread spills the other. */
static void start_load(struct sorter *sorter, size_t words)
{
    size_t half_words = sorter->block_words / 2;

    prepare_spill(sorter);
    bool takes_half = sorter->run_count && words <= half_words && threads_have_spare();
    if (takes_half && sorter->leaving.room_words == half_words)
        thread_call_start(&sorter->spilling);
    else
        thread_call_finish(&sorter->spilling);
    if (!sorter->block || words > sorter->block_words) {
        mem_free(sorter->block);
        sorter->block_words = MAX(sorter->block_words, words);
        sorter->block = mem_alloc(sorter->block_words * sizeof(uint64_t));
    }
    bool takes_second = takes_half && sorter->leaving.records == sorter->block;
    sorter->held = (struct load){sorter->block + (takes_second ? half_words : 0),
                                 takes_half ? half_words : sorter->block_words,
                                 .least_key = INT64_MAX, .greatest_key = INT64_MIN};
}

void sorter_shrink(struct sorter *sorter, size_t divisor)
{
    size_t words = MAX(sorter->block_words / divisor, SHRUNK_MIN / sizeof(uint64_t));

    if (words >= sorter->block_words)
        return;
    spill_held(sorter);
    mem_free(sorter->block);
    sorter->block_words = words;
    sorter->block = mem_alloc(words * sizeof(uint64_t));
}

void *sorter_add(struct sorter *sorter, size_t size)
{
    struct load *held = &sorter->held;
    size_t words = record_words(size);

    if (UNLIKELY(held->used_words + words + 2 * (held->count + 1) > held->room_words))
        start_load(sorter, words + 2);
    else
        see_newest_key(held);

    uint64_t *record = held->records + held->used_words;
    record[words - 1] = 0; /* padding reaches the spill file */
    record[0] = size;
    held->newest = held->used_words;
    held->used_words += words;
    held->count++;
    sorter->count++;
    return record + 1;
}

static inline struct head head_of(struct run *run)
{
    return (struct head){(int64_t)run->record[1], run};
}

static NEVER_INLINE bool run_before(const struct sorter *sorter, const struct run *a,
                                    const struct run *b)
{
    int order = record_compare(a->record, b->record, sorter->order);
    return order ? order < 0 : a < b;
}

static inline bool head_before(const struct sorter *sorter, struct head a, struct head b)
{
    return LIKELY(a.key != b.key) ? a.key < b.key : run_before(sorter, a.run, b.run);
}

static ALWAYS_INLINE void sift_down(struct sorter *sorter, size_t at, struct head head)
{
    struct head *merge = sorter->merge;

    for (size_t child; (child = 2 * at + 1) < sorter->merge_count; at = child) {
        if (child + 1 < sorter->merge_count)
            child += head_before(sorter, merge[child + 1], merge[child]);
        if (!head_before(sorter, merge[child], head))
            break;
        merge[at] = merge[child];
    }
    merge[at] = head;
}

/* The block is free by now, and is shared out as the runs' windows. */
static void start_merge(struct sorter *sorter, size_t first, size_t count)
{
    size_t window_words = MIN(sorter->block_words / count, WINDOW_MAX / sizeof(uint64_t));

    close_windows(sorter);
    sorter->merge = mem_resize(sorter->merge, count * sizeof *sorter->merge);
    for (size_t i = 0; i < count; i++) {
        struct run *run = &sorter->runs[first + i];
        run_open(run, &sorter->spill, sorter->block + i * window_words, window_words);
        sorter->merge[i] = head_of(run);
    }
    sorter->merge_count = count;
    sorter->top_taken = false;
    for (size_t i = count / 2; i-- > 0;)
        sift_down(sorter, i, sorter->merge[i]);
}

static const uint64_t *next_merged(void *context)
{
    struct sorter *sorter = context;

    if (sorter->top_taken) {
        struct run *top = sorter->merge->run;
        sift_down(sorter, 0,
                  run_advance(top, &sorter->spill) ? head_of(top)
                                                   : sorter->merge[--sorter->merge_count]);
    }
    sorter->top_taken = sorter->merge_count > 0;
    return sorter->top_taken ? sorter->merge->run->record : NULL;
}

/* Replaces each `fan_in` neighbouring runs by one, in a new spill file. */
static void merge_level(struct sorter *sorter, size_t fan_in)
{
    struct spool merged = spool_with(sorter->spill.memory);
    size_t made = 0;

    spool_flush(&sorter->spill);
    for (size_t first = 0; first < sorter->run_count; first += fan_in) {
        start_merge(sorter, first, MIN(fan_in, sorter->run_count - first));
        struct run run = run_write(&merged, next_merged, sorter);
        close_windows(sorter);
        sorter->runs[made++] = run;
    }
    spool_free(&sorter->spill);
    sorter->spill = merged;
    sorter->run_count = made;
}

void sorter_rewind(struct sorter *sorter)
{
    if (!sorter->reading && sorter->run_count) {
        size_t fan_in = sorter->block_words * sizeof(uint64_t) / WINDOW_MIN;
        spill_held(sorter);
        while (sorter->run_count > fan_in)
            merge_level(sorter, fan_in);
    } else if (!sorter->reading && sorter->held.count) {
        sort_load(&sorter->held, sorter->order);
    }
    sorter->reading = true;
    sorter->held.next = 0;
    if (sorter->run_count)
        start_merge(sorter, 0, sorter->run_count);
}

void sorter_discard_as_read(struct sorter *sorter)
{
    for (size_t i = 0; i < sorter->run_count; i++)
        sorter->runs[i].discards = true;
}

size_t sorter_lend_rest(struct sorter *sorter)
{
    size_t words = sorter->run_count ? sorter->run_count * WINDOW_MAX / sizeof(uint64_t)
                                     : sorter->held.used_words + sorter->held.count;

    if (sorter->block && sorter->lent == 0)
        sorter->lent = mem_lend(sorter->block, words * sizeof(uint64_t));
    return sorter->lent;
}

size_t sorter_memory_kept(const struct sorter *sorter)
{
    size_t size = sorter->block_words * sizeof(uint64_t);

    return size - MIN(size, sorter->lent);
}

const void *sorter_next(struct sorter *sorter)
{
    const uint64_t *record = sorter->run_count ? next_merged(sorter) : next_of_load(&sorter->held);
    return record ? record + 1 : NULL;
}
