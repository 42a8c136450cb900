/* Reading gzip, of any number of members: through ISA-L where it was built in, else zlib.
 * EVTOOLS_GZIP=zlib in the environment chooses zlib regardless. */
#ifndef COMMON_GZIP_H
#define COMMON_GZIP_H

#include "common/input.h"

#define GZIP_MAGIC "\x1f\x8b"

/* Owns `source`. */
struct input *gzip_input(struct input *source);

#endif
