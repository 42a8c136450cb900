/* A stage: slow_kernels MICROSECONDS drops the kernels that took less time, gives the rest their
 * wait since launch as an argument, and passes everything else on as it is.
 *
 *     cc slow_kernels.c $(pkg-config --cflags --libs evstream) -o slow_kernels
 *     trace2ev rank0.json | ./slow_kernels 100 | evkern
 */
#include <evstream.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    double least_ns = argc > 1 ? 1000 * strtod(argv[1], NULL) : 0;
    struct evs_reader *in = evs_reader_new(0, "standard input", 0);
    struct evs_writer *out = evs_writer_new(1, "standard output", 0);
    struct evs_event event;
    enum evs_item item;

    if (!in || !out) {
        perror("slow_kernels");
        return 1;
    }
    while ((item = evs_read(in, &event)) > EVS_END && !evs_writer_error(out)) {
        if (item == EVS_SECTION) {
            evs_copy_section(out, in);
        } else if (event.shape.kind != EVS_KERNEL) {
            evs_write(out, &event);
        } else if ((double)event.dur_ns >= least_ns) {
            if (event.has_launch)
                evs_add_number(out, &event, "wait_us", event.start_ns - event.launch_ns, 3);
            evs_write(out, &event);
        }
    }
    /* Finish only after a whole input, so that a failure travels down the pipe. */
    bool succeeded = item == EVS_END && evs_finish(out);
    if (!succeeded)
        fprintf(stderr, "slow_kernels: %s\n",
                item == EVS_FAILED ? evs_reader_error(in) : evs_writer_error(out));
    evs_reader_free(in);
    evs_writer_free(out);
    return !succeeded;
}
