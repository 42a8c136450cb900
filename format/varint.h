/* Integers in bytes that are never a newline, as docs/format.md defines them: seven bits a byte,
 * the lowest first and with the top bit set, then a last byte from 0x10 to 0x7f.
 *
 * Lengths vary from field to field at random, so both directions avoid branching on them. */
#ifndef FORMAT_VARINT_H
#define FORMAT_VARINT_H

#include <endian.h>
#include <string.h>

#include "common/base.h"

enum {
    VARINT_MAX = 10,  /* the room that writing one needs */
    VARINT_SLACK = 8, /* how far past its first byte reading one may look */
    VARINT_BIAS = 0x10,
    VARINT_LAST_LIMIT = 0x80 - VARINT_BIAS,
};
#define VARINT_MORE_BITS UINT64_C(0x8080808080808080)

static inline uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}

/* Returns the end of what it wrote. */
static inline char *varint_put(char *out, uint64_t value)
{
    if (UNLIKELY(value >> 49)) {
        for (; value >= VARINT_LAST_LIMIT; value >>= 7)
            *out++ = (char)(value | 0x80);
        *out++ = (char)(value + VARINT_BIAS);
        return out;
    }
    /* The top bit's place, divided by 7. */
    unsigned more = (unsigned)(63 - __builtin_clzll(value | 1)) * 37 >> 8;
    more += value >> 7 * more >= VARINT_LAST_LIMIT;
    value = (value & 0x0fffffff) | (value & 0x00fffffff0000000) << 4;
    value = (value & 0x00003fff00003fff) | (value & 0x0fffc0000fffc000) << 2;
    value = (value & 0x007f007f007f007f) | (value & 0x3f803f803f803f80) << 1;
    value |= VARINT_MORE_BITS & ((UINT64_C(1) << 8 * more) - 1);
    value = htole64(value + ((uint64_t)VARINT_BIAS << 8 * more));
    memcpy(out, &value, sizeof value);
    return out + more + 1;
}

/* Reads one at *at, before `end`, and moves past it. False, without moving, if there is none. */
static inline bool varint_take(const char **at, const char *end, uint64_t *value)
{
    uint64_t sum = 0;
    const char *next = *at;

    for (unsigned shift = 0; next < end && shift < 64; shift += 7) {
        unsigned char byte = (unsigned char)*next++;
        if (byte < VARINT_BIAS)
            break;
        sum |= (uint64_t)(byte & 0x80 ? byte & 0x7f : byte - VARINT_BIAS) << shift;
        if (byte < 0x80) {
            *at = next;
            *value = sum;
            return true;
        }
    }
    return false;
}

/* A place in a line that ends in a newline, with VARINT_SLACK readable bytes after that. */
struct varint_cursor {
    const char *at;
    bool bad; /* a number was missing; the cursor never passes the newline */
};

static inline uint64_t varint_next(struct varint_cursor *cursor)
{
    uint64_t word;

    memcpy(&word, cursor->at, sizeof word);
    word = le64toh(word);
    uint64_t last_bytes = ~word & VARINT_MORE_BITS;
    unsigned shift = (unsigned)__builtin_ctzll(last_bytes | UINT64_C(1) << 63) - 7;
    if (UNLIKELY(last_bytes == 0 || (word >> shift & 0x70) == 0)) {
        const char *at = cursor->at;
        uint64_t value = 0;
        cursor->bad |= !varint_take(&at, at + VARINT_MAX, &value);
        cursor->at = at;
        return value;
    }
    cursor->at += shift / 8 + 1;
    word = (word & (last_bytes ^ (last_bytes - 1))) - ((uint64_t)VARINT_BIAS << shift);
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    return (word & 0x0fffffff) | (word & 0x0fffffff00000000) >> 4;
}

#endif
