/* Runs a fuzz target, without libFuzzer, on each file named and on a few cuts of it. */
#include "tests/fuzz/fuzz.h"

enum {
    CUTS = 8
};

int main(int argc, char **argv)
{
    fuzz_require(argc > 1, "there are seeds");
    for (int i = 1; i < argc; i++) {
        struct error error = {0};
        struct input *input = input_open(argv[i], &error);
        fuzz_require(input != NULL, error.text);
        struct str bytes = input_peek(input, MIB, &error);
        for (size_t cut = 1; cut <= CUTS; cut++)
            LLVMFuzzerTestOneInput((const uint8_t *)bytes.ptr, bytes.len * cut / CUTS);
        input_close(input);
    }
    return 0;
}
