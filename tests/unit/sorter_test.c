/* The sorter agrees with qsort, stably, whether it stays in memory, spills on one thread or two,
 * or merges in levels. */
#include "common/base/mem.h"
#include "common/base/threads.h"
#include "common/sort/sorter.h"
#include "tests/unit/check.h"

struct item {
    int64_t key[2];
    uint64_t position;
    uint64_t padding; /* how many bytes follow it in the record */
};

static int compare_items(const void *left, const void *right)
{
    const struct item *a = left;
    const struct item *b = right;

    for (int i = 0; i < 2; i++) {
        if (a->key[i] != b->key[i])
            return a->key[i] < b->key[i] ? -1 : 1;
    }
    return a->position < b->position ? -1 : 1;
}

static struct item *random_items(uint64_t *seed, size_t count)
{
    struct item *items = mem_zalloc(count, sizeof *items);
    uint64_t mask = UINT64_MAX >> random_below(seed, 64);

    for (size_t i = 0; i < count; i++) {
        bool outlier = random_below(seed, 5000) == 0;
        items[i] =
            (struct item){{(int64_t)((random_bits(seed) & (outlier ? UINT64_MAX : mask)) - 9),
                           (int64_t)random_below(seed, 3) - 1},
                          i,
                          random_below(seed, outlier ? 70000 : 20)};
    }
    return items;
}

static void check_order(struct sorter *sorter, const struct item *expected, size_t count,
                        bool is_last)
{
    sorter_rewind(sorter);
    if (is_last)
        sorter_discard_as_read(sorter);
    for (size_t i = 0; i < count; i++) {
        const struct item *record = sorter_next(sorter);
        CHECK(record && memcmp(record, &expected[i], sizeof *record) == 0);
        CHECK_INT(sorter_record_size(record), sizeof *record + record->padding);
        const unsigned char *padding = (const unsigned char *)(record + 1);
        CHECK(record->padding == 0 || padding[record->padding - 1] == record->position % 256);
    }
    CHECK(sorter_next(sorter) == NULL);
}

static void check_sorting(struct sorter *sorter, uint64_t *seed, size_t count)
{
    struct item *items = random_items(seed, count);

    sorter_clear(sorter);
    for (size_t i = 0; i < count; i++) {
        struct item *record = sorter_add(sorter, sizeof *record + items[i].padding);
        *record = items[i];
        memset(record + 1, (int)(i % 256), items[i].padding);
    }
    qsort(items, count, sizeof *items, compare_items);
    check_order(sorter, items, count, false);
    check_order(sorter, items, count, true);
    mem_free(items);
}

/* The block is replaced while a thread may be spilling from it, and nothing is added after. */
static void check_shrinking_last(void)
{
    enum {
        COUNT = 3000,
        SIZE = 1000
    };
    struct sorter *sorter = sorter_new(1, 640 * KIB);

    for (int64_t key = COUNT; key--;)
        *(int64_t *)memset(sorter_add(sorter, SIZE), 0, SIZE) = key;
    sorter_shrink(sorter, 8);
    sorter_rewind(sorter);
    for (int64_t key = 0; key < COUNT; key++)
        CHECK_INT(*(const int64_t *)sorter_next(sorter), key);
    CHECK(sorter_next(sorter) == NULL);
    sorter_free(sorter);
}

int main(void)
{
    static const size_t memories[] = {32 * KIB, 300 * KIB, 8 * MIB};
    uint64_t seed = 1;

    for (size_t m = 0; m < 2 * COUNT_OF(memories); m++) {
        struct sorter *sorter = sorter_new(2, memories[m / 2]);
        threads_allow(1 + m % 2);
        for (int round = 0; round < 32; round++)
            check_sorting(sorter, &seed, random_below(&seed, (size_t)1 << round / 2));
        check_sorting(sorter, &seed, 400000); /* runs that are discarded in several pieces */
        sorter_free(sorter);
    }
    check_shrinking_last();
    return 0;
}
