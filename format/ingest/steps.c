#include "format/ingest/steps.h"

struct steps steps_new(struct ingest *ingest)
{
    return (struct steps){
        .ingest = ingest,
        .processes = mem_zalloc(ingest->tracks.process_count, sizeof(struct process_steps))};
}

void steps_free(struct steps *steps)
{
    for (size_t i = 0; i < steps->ingest->tracks.process_count; i++)
        mem_free(steps->processes[i].nest.spans);
    mem_free(steps->processes);
    mem_free(steps->any_process.spans);
}

void steps_rewind(struct steps *steps)
{
    sorter_rewind(steps->ingest->markers);
    steps->next = sorter_next(steps->ingest->markers);
    steps->sweep++;
    steps->any_process.count = steps->count = 0;
    steps->last_step = EV_NONE;
}

static void open_step(struct steps *steps, const struct marker *marker)
{
    const struct track *track = tracks_at(&steps->ingest->tracks, marker->track);
    struct process_steps *process = &steps->processes[track->process];

    if (process->sweep != steps->sweep) {
        process->sweep = steps->sweep;
        process->numbered = process->nest.count = 0;
    }
    int64_t step = marker->step == EV_NONE ? process->numbered++ : marker->step;
    steps->count += step != steps->last_step;
    steps->last_step = step;

    struct span span = {marker->is_point ? INT64_MAX : marker->start_ns - marker->minus_dur_ns,
                        step, track->thread, steps->count};
    nest_open(&process->nest, span);
    nest_open(&steps->any_process, span);
}

void steps_open_next(struct steps *steps)
{
    const struct marker *marker = steps->next;
    const struct store *store = &steps->ingest->store;
    struct record as_record = {.minus_dur_ns = marker->minus_dur_ns,
                               .kind = marker->is_point ? EV_INSTANT : EV_RANGE};

    if (marker->start_ns != 0 || !store->skips || !store->skips(&as_record))
        open_step(steps, marker);
    steps->next = sorter_next(steps->ingest->markers);
}
