/* The XPlane protobuf of JAX and TensorFlow, and their trace JSON, from GPUs and TPUs
 * (docs/profilers/xla.md). */
#ifndef FORMAT_READERS_XLA_XLA_H
#define FORMAT_READERS_XLA_XLA_H

#include "format/readers/readers.h"

enum {
    XLA_JSON_RICHNESS = 10,
    XPLANE_RICHNESS = 20,
};

/* JAX can write a host's trace once more, in the same folder, as perfetto_trace.json.gz. */
void xla_add_copy_name(const struct trace_file *file, struct buf *name);

extern const struct trace_reader xplane_reader;
extern const struct trace_reader xla_reader;

#endif
