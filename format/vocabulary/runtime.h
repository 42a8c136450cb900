/* What GPU runtimes and their profilers call launches, waits, copies and allocations.
 * Slow: ask once for each shape. */
#ifndef FORMAT_VOCABULARY_RUNTIME_H
#define FORMAT_VOCABULARY_RUNTIME_H

#include "format/event/facts.h"

/* A sum of enum ev_shape_flag, for a call of this name. */
uint32_t flags_of_call(struct str name);

/* Whether a kernel is the runtime's own, which carries out a copy or a memset. */
bool is_memory_kernel(struct str name);

/* For work of which only the name is known: EV_KERNEL, EV_MEMCPY or EV_MEMSET. */
enum ev_kind kind_of_work(struct str name);
/* Whether the name of a process, a thread or a category sounds like that of an accelerator's. */
bool suggests_device(struct str name);
/* Whether an event's arguments say where on a device it ran, as those of PyTorch's work do. */
bool states_device_and_stream(const struct ev_shape *shape);
/* Whether a category is known, and is what a profiler notes of itself, even on a device's track. */
bool is_profilers_own_category(struct str cat);

/* Each takes a shape of the kinds that it names. */
void add_call_facts(struct buf *facts, const struct ev_shape *call);
void add_transfer_facts(struct buf *facts, const struct ev_shape *copy_or_memset);
void add_wait_facts(struct buf *facts, const struct ev_shape *sync);
void add_allocation_facts(struct buf *facts, const struct ev_shape *instant);

#endif
