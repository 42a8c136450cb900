/* The scanner for any processor: eight bytes at a time. */
#include "format/json/scanner_words.h"

#define SCANNER_TARGET

static inline size_t same_prefix(const char *key, const char *text)
{
    for (size_t at = 0;; at += 8) {
        uint64_t word = load_word(key + at);
        uint64_t holes = (word - EACH_BYTE(1)) & ~word & EACH_BYTE(0x80);
        uint64_t stops = (word ^ load_word(text + at)) | holes;
        if (stops)
            return at + (size_t)__builtin_ctzll(stops) / 8;
    }
}

#include "format/json/scanner_loop.h"

const struct scanner scanner_portable = {"portable", match_form};
