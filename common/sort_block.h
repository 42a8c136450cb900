/* The sorter's records, and the in-memory half of sorting them. Private to sorter.c. */
#ifndef COMMON_SORT_BLOCK_H
#define COMMON_SORT_BLOCK_H

#include "common/base.h"

/* A record is one word that holds its size in bytes, then those bytes, padded to a word. */
static inline size_t record_words(uint64_t size)
{
    return 1 + (size_t)(size + 7) / 8;
}

static inline int record_compare(const uint64_t *a, const uint64_t *b, size_t key_words)
{
    for (size_t i = 1; i <= key_words; i++) {
        if (a[i] != b[i])
            return (int64_t)a[i] < (int64_t)b[i] ? -1 : 1;
    }
    return 0;
}

/* An index entry has a record's offset in words in its low bits. */
#define SORT_OFFSET_BITS 31
#define SORT_OFFSET_MASK ((UINT64_C(1) << SORT_OFFSET_BITS) - 1)

/* Sorts the `count` records that start at `block`, stably, using the 2 * count words at `room`.
 * Returns the index, which lies within that room. */
const uint64_t *sort_block(const uint64_t *block, size_t count, size_t key_words, int64_t least_key,
                           int64_t greatest_key, uint64_t *room);

#endif
