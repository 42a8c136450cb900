/* A thread is spare only within what was allowed, and a call is made exactly once. */
#include "common/base/threads.h"
#include "tests/unit/check.h"

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

static void add_past_gate(void *sum, size_t amount)
{
    pthread_mutex_lock(&gate);
    *(size_t *)sum += amount;
    pthread_mutex_unlock(&gate);
}

int main(void)
{
    size_t sum = 0;
    struct thread_call started = {add_past_gate, &sum, .index = 1};
    struct thread_call unstarted = {add_past_gate, &sum, .index = 10};

    CHECK(!threads_have_spare());
    threads_allow(2);
    CHECK(threads_have_spare());

    pthread_mutex_lock(&gate);
    thread_call_start(&started);
    CHECK(!threads_have_spare());
    pthread_mutex_unlock(&gate);
    for (int i = 0; i < 2; i++) {
        thread_call_finish(&started);
        thread_call_finish(&unstarted);
        CHECK_INT(sum, 11);
        CHECK(threads_have_spare());
    }
    return 0;
}
