#include "common/base/feeder.h"

#include "common/base/mem.h"
#include "common/base/threads.h"

enum {
    BATCHES = 4
};

struct feeder {
    bool (*fill)(void *context, struct buf *batch);
    void *context;
    struct thread_call filling;
    struct buf batches[BATCHES];

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t filled;
    size_t taken; /* the last of these is in use */
    bool ended;
};

static void keep_filling(void *context, size_t index)
{
    struct feeder *feeder = context;

    (void)index;
    pthread_mutex_lock(&feeder->lock);
    while (!feeder->ended) {
        if (feeder->filled - feeder->taken == BATCHES - 1) {
            pthread_cond_wait(&feeder->changed, &feeder->lock);
            continue;
        }
        struct buf *batch = &feeder->batches[feeder->filled % BATCHES];
        pthread_mutex_unlock(&feeder->lock);
        batch->len = 0;
        bool more = feeder->fill(feeder->context, batch);
        pthread_mutex_lock(&feeder->lock);
        feeder->filled += batch->len > 0;
        feeder->ended |= !more;
        pthread_cond_signal(&feeder->changed);
    }
    pthread_mutex_unlock(&feeder->lock);
}

struct feeder *feeder_start(bool (*fill)(void *context, struct buf *batch), void *context)
{
    struct feeder *feeder = mem_alloc(sizeof *feeder);

    *feeder = (struct feeder){fill,
                              context,
                              {keep_filling, .context = feeder},
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
    thread_call_start(&feeder->filling);
    if (feeder->filling.has_thread)
        return feeder;
    mem_free(feeder);
    return NULL;
}

struct str feeder_next(struct feeder *feeder)
{
    struct str batch = STR("");

    pthread_mutex_lock(&feeder->lock);
    while (feeder->taken == feeder->filled && !feeder->ended)
        pthread_cond_wait(&feeder->changed, &feeder->lock);
    if (feeder->taken < feeder->filled)
        batch = buf_str(&feeder->batches[feeder->taken++ % BATCHES]);
    pthread_cond_signal(&feeder->changed);
    pthread_mutex_unlock(&feeder->lock);
    return batch;
}

void feeder_stop(struct feeder *feeder)
{
    if (!feeder)
        return;
    pthread_mutex_lock(&feeder->lock);
    feeder->ended = true;
    pthread_cond_signal(&feeder->changed);
    pthread_mutex_unlock(&feeder->lock);
    thread_call_finish(&feeder->filling);
    for (size_t i = 0; i < BATCHES; i++)
        buf_free(&feeder->batches[i]);
    mem_free(feeder);
}
