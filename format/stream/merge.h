/* Interleaving spooled sections into one time order: by start, then longer first, then by section.
 * It uses the memory that is available, and merges in several passes where that is too little. */
#ifndef FORMAT_STREAM_MERGE_H
#define FORMAT_STREAM_MERGE_H

#include "format/stream/reader.h"
#include "format/stream/writer.h"

struct ev_merge {
    const struct spool *spool; /* filled by ev_reader_record */
    struct ev_section *const *sections;
    size_t section_count;
    struct ev_sources *sources; /* all of the sections' sources */
    const int64_t *shifts_ns;   /* to add to each source's times, by its index */
    size_t threads;
};

/* Writes one section, of all the sources. Their origins are written as they stand. */
void ev_merge(const struct ev_merge *merge, struct ev_writer *writer);

#endif
