/* Running functions on other threads. */
#ifndef COMMON_BASE_THREADS_H
#define COMMON_BASE_THREADS_H

#include <pthread.h>

#include "common/base/base.h"

/* Bytes between what two threads write. Any closer, and each write takes the other's cache line. */
#define THREADS_APART 128

/* The CPUs that the process may use. */
size_t threads_that_can_run(void);

/* Lets work that can do without a thread have one, while the process has fewer than `count`. Until
 * it is called, none is spare. Not thread-safe. */
void threads_allow(size_t count);
bool threads_have_spare(void);

/* A call of work(context, index) that goes on beside the caller. Set the first three members. */
struct thread_call {
    void (*work)(void *context, size_t index);
    void *context;
    size_t index;
    bool has_thread;
    pthread_t thread;
};

/* The call must stay where it is until it is finished. */
void thread_call_start(struct thread_call *call);
/* Waits for the call, or makes it if it has no thread. Does nothing more when called again, or for
 * a call that is zeroed. */
void thread_call_finish(struct thread_call *call);

/* Calls work(context, i) for each i below `count`, and returns when all are done. The caller's
 * thread does 0 and, afterwards, any for which no thread could be started: so no call may wait for
 * another to begin. */
void threads_run(size_t count, void (*work)(void *context, size_t index), void *context);

#endif
