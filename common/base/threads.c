#include "common/base/threads.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "common/base/mem.h"

static size_t allowed_threads = 1;
static atomic_size_t live_threads = 1;

void threads_allow(size_t count)
{
    allowed_threads = count;
}

bool threads_have_spare(void)
{
    return live_threads < allowed_threads;
}

static void *call_on_thread(void *argument)
{
    const struct thread_call *call = argument;

    call->work(call->context, call->index);
    live_threads--;
    return NULL;
}

void thread_call_start(struct thread_call *call)
{
    live_threads++;
    call->has_thread = pthread_create(&call->thread, NULL, call_on_thread, call) == 0;
    live_threads -= !call->has_thread;
}

void thread_call_finish(struct thread_call *call)
{
    if (call->has_thread)
        pthread_join(call->thread, NULL);
    else if (call->work)
        call->work(call->context, call->index);
    *call = (struct thread_call){0};
}

void threads_run(size_t count, void (*work)(void *context, size_t index), void *context)
{
    struct thread_call *calls = mem_zalloc(count, sizeof *calls);

    for (size_t i = 0; i < count; i++) {
        calls[i] = (struct thread_call){work, context, .index = i};
        if (i)
            thread_call_start(&calls[i]);
    }
    for (size_t i = 0; i < count; i++)
        thread_call_finish(&calls[i]);
    mem_free(calls);
}

size_t threads_that_can_run(void)
{
    cpu_set_t allowed;
    long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                    : sysconf(_SC_NPROCESSORS_ONLN);

    return (size_t)MAX(cpus, 1);
}
