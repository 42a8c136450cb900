/* The stream reader. A fuzzing build ignores checksums, so that damage reaches the decoder. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str bytes = {(const char *)data, size};
    bool whole = fuzz_read_stream(bytes, false);

    fuzz_require(fuzz_read_stream(bytes, true) || !whole, "--partial accepts a whole stream");
    return 0;
}
