#include "format/readers/sqlite_file.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A log that was checkpointed is empty, even if it has been compressed since. */
static bool is_log_in_use(struct str database, struct str packing, struct buf *log)
{
    struct error error = {0};
    struct trace_file file;
    struct stat status;

    log->len = 0;
    buf_printf(log, "%.*s-wal%.*s", STR_ARG(database), STR_ARG(packing));
    const char *path = buf_c_str(log);
    if (stat(path, &status) != 0 || status.st_size == 0)
        return false;
    struct input *input = input_open(path, &error);
    if (!input || !trace_file_open(&file, path, NULL, input, &error))
        return true;
    bool is_empty = file.head.len == 0;
    trace_file_close(&file);
    return !is_empty;
}

/* SQLite keeps it beside a link's target. When the database is compressed, the log stays as it is
 * or is compressed too. */
static bool find_log(const struct trace_file *file, struct buf *log)
{
    char target[PATH_MAX];
    struct str stem;

    if (!realpath(strcmp(file->name, "-") == 0 ? "/dev/stdin" : file->name, target))
        return false;
    trace_file_stem(&(struct trace_file){.name = target}, "", &stem);
    return is_log_in_use(stem, STR(""), log) || is_log_in_use(str_of(target), STR(""), log) ||
           is_log_in_use(stem, str_after(str_of(target), stem.len), log);
}

static bool has_log(const struct trace_file *file)
{
    struct buf log = {0};
    bool found = find_log(file, &log);

    buf_free(&log);
    return found;
}

bool sqlite_refuse_log(const char *log, struct error *error)
{
    return error_set(
        error,
        "%s: the database is still being written, or its writer was killed: part of it "
        "is in this -wal file; wait, or with both unpacked, open the database once "
        "with sqlite3 and run PRAGMA wal_checkpoint",
        log);
}

#ifdef HAVE_SQLITE

static const struct db_schema *schema_of(struct db *db, size_t *tables)
{
    struct db_rows *rows = db_query(db, "SELECT name FROM sqlite_master");
    const struct db_schema *found = NULL;

    for (*tables = 0; !found && db_next(rows); ++*tables) {
        for (const struct db_schema *schema = db_schemas; schema->table_prefix; schema++)
            found = str_starts(db_text(rows, 0), str_of(schema->table_prefix)) ? schema : found;
    }
    db_finish(rows);
    return found;
}

static void refuse(const char *name, size_t tables, struct error *error)
{
    if (tables == 0) {
        error_set(error, "%s: the database is empty; export it again, and check that that succeeds",
                  name);
    } else if (!error->failed) {
        error_set(error,
                  "%s: this SQLite database is not from a profiler that evtools knows; trace2ev "
                  "--help lists those",
                  name);
        error->foreign = true;
    }
}

static bool read_database(struct trace_file *file, struct ingest *ingest, struct error *error)
{
    struct buf log = {0};
    size_t tables;

    if (find_log(file, &log))
        sqlite_refuse_log(buf_c_str(&log), error);
    buf_free(&log);
    if (error->failed || trace_file_repeats_capture(file, ingest))
        return !error->failed;
    struct db *db = db_open(file->input, file->path, ingest_reader_memory(ingest) / 2, error);
    if (!db)
        return false;
    const struct db_schema *schema = schema_of(db, &tables);
    ingest_set_position_unit(ingest, "row");
    if (schema)
        schema->read(db, ingest, error);
    else
        refuse(db_name(db), tables, error);
    return db_close(db);
}

#else

static bool read_database(struct trace_file *file, struct ingest *ingest, struct error *error)
{
    (void)ingest;
    return error_set(error,
                     "%s: this is an SQLite database, and evtools was built without SQLite; "
                     "install libsqlite3-dev (or sqlite-devel) and run make again",
                     file->input->name);
}

#endif

static enum trace_match recognise(const struct trace_file *file)
{
    if (!db_is_sqlite(file->head))
        return TRACE_NO;
    bool is_cut = file->head.len < MIN(TRACE_HEAD_SIZE, db_stated_size(file->head));
    bool is_known = !db_schemas[0].table_prefix;
    for (const struct db_schema *schema = db_schemas; schema->table_prefix; schema++)
        is_known |= str_find(file->head, str_of(schema->table_prefix)) != NULL;
    /* The list of tables may go on past the head, or be in the log. */
    return is_known || is_cut || (!str_find(file->head, STR("CREATE TABLE")) && has_log(file))
               ? TRACE_YES
               : TRACE_PERHAPS;
}

static void add_capture_name(const struct trace_file *file, struct buf *name)
{
    struct str stem = str_of(file->name);
    const struct db_schema *schema = db_schemas;

    while (schema->table_prefix && !trace_file_stem(file, schema->ending, &stem))
        schema++;
    buf_add_str(name, stem);
}

const struct trace_reader sqlite_reader = {"SQLite", recognise, read_database, add_capture_name,
                                           .richness = SQLITE_READER_RICHNESS};
