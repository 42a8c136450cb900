/* Files that hold no events that can be read as they are: NVIDIA's proprietary reports, which only
 * its own programs can export, and summaries. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/io/file.h"
#include "format/readers/nsight/readers.h"
#include "format/readers/sqlite_file.h"
#include "format/syntax/csv/table.h"

enum {
    COMPLAINT_MAX = 400,
};

enum export_state {
    EXPORT_ABSENT,
    EXPORT_STALE,
    EXPORT_FRESH,
};

static void add_capture_name(const struct trace_file *file, struct buf *name)
{
    struct str stem;

    if (!trace_file_stem(file, ".nsys-rep", &stem))
        trace_file_stem(file, ".qdrep", &stem);
    buf_add_str(name, stem);
}

/* Also gives the path that the export has, or would have. */
static enum export_state find_export(const struct trace_file *file, struct buf *path)
{
    struct stat report, export;

    add_capture_name(file, path);
    buf_add_str(path, STR(".sqlite"));
    if (!file->path || stat(file->path, &report) != 0 || stat(buf_c_str(path), &export) != 0)
        return EXPORT_ABSENT;
    /* Whole seconds, since copying a folder writes its files in any order. */
    return export.st_size > 0 && export.st_mtime >= report.st_mtime ? EXPORT_FRESH : EXPORT_STALE;
}

/* An entry of the PATH that is not absolute is ignored: it could be the folder of traces. */
static bool find_nsys(struct buf *path)
{
    for (struct str rest = str_of(getenv("PATH")); rest.len;) {
        struct stat status;
        buf_set(path, str_split(&rest, ':'));
        bool is_absolute = str_starts(buf_str(path), STR("/"));
        buf_add_str(path, STR("/nsys"));
        if (is_absolute && stat(buf_c_str(path), &status) == 0 && S_ISREG(status.st_mode) &&
            access(path->ptr, X_OK) == 0)
            return true;
    }
    return false;
}

/* So that no program takes it for an option. */
static void add_operand(struct buf *out, const char *path)
{
    buf_printf(out, "%s%s", path[0] == '-' ? "./" : "", path);
}

static void add_shell_operand(struct buf *command, const char *path)
{
    struct buf operand = {0};

    add_operand(&operand, path);
    text_add_shell_word(command, buf_str(&operand));
    buf_free(&operand);
}

static bool advise_export(const struct trace_file *file, const char *export,
                          enum export_state state, struct error *error)
{
    struct buf command = {0};

    buf_add_str(&command, STR("nsys export --type sqlite --force-overwrite true --output "));
    add_shell_operand(&command, file->path ? export : "report.sqlite");
    buf_add_char(&command, ' ');
    add_shell_operand(&command, file->path ? file->path : "report.nsys-rep");
    error_set(error, "%s: only nsys can read this report, and %s run: %s", file->input->name,
              !file->path ? "only from a plain file; save it as report.nsys-rep, and"
              : state == EXPORT_STALE
                  ? "it is not on the PATH; the .sqlite beside it is older, so name that file if "
                    "it is of this capture, or"
                  : "it is not on the PATH; where it is installed,",
              buf_c_str(&command));
    buf_free(&command);
    return false;
}

/* Reads the database at `path` as if it were the file. With `is_scratch`, unlinks it at once. */
static bool read_in_place_of(const struct trace_file *file, const char *path, bool is_scratch,
                             struct ingest *ingest, struct error *error)
{
    struct input *input = input_open(path, error);
    struct trace_file export;

    if (is_scratch)
        unlink(path);
    if (input && is_scratch)
        input->name = file->name;
    if (!input || !trace_file_open(&export, path, is_scratch ? NULL : path, input, error))
        return false;
    sqlite_reader.read(&export, ingest, error);
    trace_file_close(&export);
    return !error->failed;
}

/* Whatever it prints goes to `log`, never into the stream. False leaves errno set, or 0. */
static bool run(const char *const *argv, int log)
{
    posix_spawn_file_actions_t actions;
    int status = 0;
    pid_t child;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
    int failure = posix_spawn(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!failure && waitpid(child, &status, 0) < 0)
        failure = errno == EINTR ? 0 : errno;
    errno = failure;
    return !failure && status == 0;
}

static bool fail_with_nsys_output(const struct trace_file *file, int log, struct error *error)
{
    struct str reason = str_of(errno ? strerror(errno) : NULL);
    off_t size = lseek(log, 0, SEEK_END);
    size_t len = (size_t)MIN(MAX(size, 0), COMPLAINT_MAX);
    char log_tail[COMPLAINT_MAX];

    if (!reason.len && file_read_at(log, log_tail, len, (uint64_t)size - len))
        reason = str_trim((struct str){log_tail, len});
    return error_set(error,
                     "%s: nsys export failed: %.*s; use an nsys at least as new as the one that "
                     "recorded it, and check that TMPDIR has room",
                     file->input->name, STR_ARG(reason));
}

static bool export_and_read(const struct trace_file *file, const char *nsys, struct ingest *ingest,
                            struct error *error)
{
    char path[PATH_MAX];
    struct buf report = {0};
    struct stat status;
    int log = scratch_open();

    close(scratch_open_named(path));
    add_operand(&report, file->path);
    diag_note("%s: running nsys export; keep a .sqlite beside the report to skip this", file->name);
    if (run((const char *[]){nsys, "export", "--type", "sqlite", "--force-overwrite", "true",
                             "--output", path, buf_c_str(&report), NULL},
            log) &&
        stat(path, &status) == 0 && status.st_size > 0) {
        read_in_place_of(file, path, true, ingest, error);
    } else {
        fail_with_nsys_output(file, log, error);
        unlink(path);
    }
    close(log);
    buf_free(&report);
    return !error->failed;
}

static bool read_report(struct trace_file *file, struct ingest *ingest, struct error *error)
{
    struct buf export = {0}, nsys = {0};
    enum export_state state = find_export(file, &export);

    if (state == EXPORT_FRESH)
        read_in_place_of(file, buf_c_str(&export), false, ingest, error);
    else if (file->path && find_nsys(&nsys))
        export_and_read(file, buf_c_str(&nsys), ingest, error);
    else
        advise_export(file, buf_c_str(&export), state, error);
    buf_free(&export);
    buf_free(&nsys);
    return !error->failed;
}

static enum trace_match recognise_report(const struct trace_file *file)
{
    return str_starts(file->head, STR("NVIDIA Tegra Profiler Report ")) ? TRACE_YES : TRACE_NO;
}

/* A stale export may be of an earlier run, so it must not be read in the report's place. */
static enum trace_match recognise_preferred_report(const struct trace_file *file)
{
    struct buf export = {0}, nsys = {0};

    if (recognise_report(file) == TRACE_NO)
        return TRACE_NO;
    enum export_state state = find_export(file, &export);
    bool is_preferred =
        state == EXPORT_STALE || (state == EXPORT_ABSENT && file->path && find_nsys(&nsys));
    buf_free(&export);
    buf_free(&nsys);
    return is_preferred ? TRACE_YES : TRACE_NO;
}

const struct trace_reader nsys_preferred_report_reader = {
    "Nsight Systems report", recognise_preferred_report, read_report, add_capture_name,
    .richness = SQLITE_READER_RICHNESS + 1};
const struct trace_reader nsys_report_reader = {"Nsight Systems report", recognise_report,
                                                read_report, add_capture_name, .richness = 1};

static enum trace_match recognise_summary(const struct trace_file *file)
{
    static const char *const headers[][4] = {
        {"Total Time (*", "Avg (*"},
        {"Total (*", "Avg (*", "Operation"},
        {"Total Proj Time (*", "Range"},
        {"TAvg (*", "KAvg (*"},
        {"CPU Page Faults"},
        {"Total CPU Page Faults"},
        /* The rules. */
        {"Duration (*", "PID", "Context ID"},
        {"Duration (*", "PID", "API Name"},
    };

    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        if (csv_has_header(file->head, headers[i]))
            return TRACE_ADVICE;
    }
    return TRACE_NO;
}

static bool advise_on_summary(struct trace_file *file, struct ingest *ingest, struct error *error)
{
    (void)ingest;
    return error_set(error,
                     "%s: this is a summary from nsys stats, and holds no events; give the .sqlite "
                     "or .nsys-rep that it was made from, or a cuda_gpu_trace CSV",
                     file->input->name);
}

const struct trace_reader nsys_summary_csv_reader = {"nsys stats summary", recognise_summary,
                                                     .read = advise_on_summary};

static enum trace_match recognise_ncu_report(const struct trace_file *file)
{
    return str_starts(file->head, STR("NVR\0")) ? TRACE_ADVICE : TRACE_NO;
}

static bool advise_on_ncu_report(struct trace_file *file, struct ingest *ingest,
                                 struct error *error)
{
    struct buf operand = {0};

    (void)ingest;
    add_shell_operand(&operand, file->path ? file->path : "report.ncu-rep");
    error_set(error,
              "%s: only ncu can read this Nsight Compute report, which needs no GPU; run: ncu "
              "--import %s --csv --page raw --print-units base | trace2ev | evkern",
              file->input->name, buf_c_str(&operand));
    buf_free(&operand);
    return false;
}

const struct trace_reader ncu_report_reader = {"Nsight Compute report", recognise_ncu_report,
                                               .read = advise_on_ncu_report};
