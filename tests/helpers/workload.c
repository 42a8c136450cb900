/* workload MILLISECONDS: something for strace, perf and gprof to record.
 *
 * A thread reads 3 times 1,000 bytes, a child process starts and ends, and the main thread sleeps
 * 20 ms and then spins in a function that it calls 5 times. Prints its process id. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

static void *load(void *unused)
{
    char bytes[1000];
    int fd = open("/dev/zero", O_RDONLY);

    for (int i = 0; i < 3; i++)
        sink += (unsigned long)readv(fd, &(struct iovec){bytes, sizeof bytes}, 1);
    close(fd);
    return unused;
}

static void spin(clock_t until)
{
    while (clock() < until) {
        for (unsigned long i = 0; i < 500000; i++)
            sink += i;
    }
}

int main(int argc, char **argv)
{
    long ms = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    pthread_t loader;

    if (pthread_create(&loader, NULL, load, NULL) != 0)
        return 1;
    pthread_join(loader, NULL);
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    nanosleep(&(struct timespec){0, 20000000}, NULL);
    for (long i = 1; i <= 5; i++)
        spin(i * ms * (CLOCKS_PER_SEC / 1000) / 5);
    printf("%ld\n", (long)getpid());
    return 0;
}
