/* The scanner for 64-bit Arm processors, such as Grace. */
#include "format/json/scanner.h"

#if defined(__aarch64__) && !defined(__AARCH64EB__)
#include <arm_neon.h>

#include "format/json/scanner_words.h"

#define SCANNER_TARGET

static inline size_t same_prefix(const char *key, const char *text)
{
    for (size_t at = 0;; at += 16) {
        uint8x16_t expected = vld1q_u8((const uint8_t *)key + at);
        uint8x16_t same = vceqq_u8(expected, vld1q_u8((const uint8_t *)text + at));
        /* A byte that differs becomes 0, like a hole. Narrowing leaves four bits for each byte. */
        uint8x16_t is_stop = vceqzq_u8(vandq_u8(expected, same));
        uint64_t stops =
            vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(is_stop), 4)), 0);
        if (stops)
            return at + (size_t)__builtin_ctzll(stops) / 4;
    }
}

#include "format/json/scanner_loop.h"

const struct scanner scanner_neon = {"neon", match_form};
#endif
