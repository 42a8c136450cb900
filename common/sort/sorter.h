/* A stable external sort of records of any size, within a fixed amount of memory.
 *
 * A record begins with its key: `key_words` values of int64_t, the first the most significant.
 * What does not fit is spilled to a scratch file, whose failure ends the program; a spare thread
 * does that, if threads_allow left one. One thread at a time may use a sorter. */
#ifndef COMMON_SORT_SORTER_H
#define COMMON_SORT_SORTER_H

#include "common/base/str.h"

struct sorter;

/* `memory` is in bytes, and is taken when the first record arrives. */
struct sorter *sorter_new(size_t key_words, size_t memory);
void sorter_free(struct sorter *sorter); /* takes NULL */
/* Has records with equal keys go in the byte order of their ends, which begin at this offset. */
void sorter_settle_ties(struct sorter *sorter, size_t tail_at);

/* Returns aligned room for a record, to be filled before the next call. Not after a rewind. */
void *sorter_add(struct sorter *sorter, size_t size);
uint64_t sorter_count(const struct sorter *sorter);
bool sorter_has_spilled(const struct sorter *sorter);

/* Spills what is held, and goes on with that fraction of the memory. Not after a rewind. */
void sorter_shrink(struct sorter *sorter, size_t divisor);

/* Ends the adding, and starts reading from the least record. May be called again to reread. */
void sorter_rewind(struct sorter *sorter);
/* The next record, valid until the next call, or NULL after the last. */
const void *sorter_next(struct sorter *sorter);
/* The size with which a record from sorter_next was added. */
static inline size_t sorter_record_size(const void *record)
{
    return (size_t)((const uint64_t *)record)[-1];
}

/* The bytes of such a record that follow its first `head_size`. */
static inline struct str sorter_record_tail(const void *record, size_t head_size)
{
    return (struct str){(const char *)record + head_size, sorter_record_size(record) - head_size};
}

/* After a rewind: makes this reading the last, so that scratch space goes back as it is read. */
void sorter_discard_as_read(struct sorter *sorter);
/* After a rewind: returns how many bytes of its memory it can do without, until it is cleared. */
size_t sorter_lend_rest(struct sorter *sorter);
/* In bytes: its memory, less what it has lent. */
size_t sorter_memory_kept(const struct sorter *sorter);

/* These forget the records, ready for adding. The first keeps the memory and the scratch file. */
void sorter_clear(struct sorter *sorter);
void sorter_set_memory(struct sorter *sorter, size_t memory);

#endif
