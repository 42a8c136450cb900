/* The order of the tables, and those of calls on the host. */
#include "format/nsight/export.h"

#include "format/nsight/export_state.h"

enum {
    DRIVER_CLASS = 1,
    OS_CALL_CLASS = 27,
    BACKTRACE_CLASS = 67, /* repeats a call that has a row already */
};

int64_t export_source(struct nsys_export *export, int64_t global_id)
{
    int64_t process = process_of(global_id);

    if (UNLIKELY(process != export->last_process))
        map_put(&export->processes, MAP_KEY(process), NULL);
    return export->last_process = process;
}

int64_t export_first_source(const struct nsys_export *export)
{
    const struct map *processes = &export->processes;
    return processes->count ? *(const int64_t *)map_key_of(processes, map_at(processes, 0)).ptr : 0;
}

void export_add_host_row(struct nsys_export *export, const struct nv_row *row, int64_t global_tid)
{
    int64_t source = export_source(export, global_tid);
    nv_add_host_row(&export->cupti.feed, row, source, last_part(source), last_part(global_tid));
}

/* A compiler or a shell that the job started is no rank of it. */
void export_add_minor_row(struct nsys_export *export, const struct nv_row *row, int64_t global_tid)
{
    int64_t process = process_of(global_tid);

    if (export->processes.count == 0 || map_find(&export->processes, MAP_KEY(process)))
        export_add_host_row(export, row, global_tid);
    else
        nv_add_host_row(&export->cupti.feed, row, export_first_source(export), last_part(process),
                        last_part(global_tid));
}

static void read_cuda_calls(struct nsys_export *export)
{
    enum {
        THREAD = 2,
        NAME,
        CLASS,
        CORRELATION
    };
    struct db_rows *rows = db_select(export->cupti.db, CUPTI_TABLE("RUNTIME"),
                                     (const char *[]){CUPTI_SPAN_COLUMNS, "globalTid", "nameId",
                                                      "eventClass", "correlationId", NULL});
    struct nv_row row;

    while (db_next(rows)) {
        int64_t class = db_int(rows, CLASS);
        if (class == BACKTRACE_CLASS)
            continue;
        cupti_start_span(&export->cupti, rows, EV_API,
                         class == DRIVER_CLASS ? NV_DRIVER : NV_RUNTIME, &row);
        row.name_id = db_int_or(rows, NAME, -1);
        nv_row_set(&row, NV_CORRELATION, db_int_or(rows, CORRELATION, EV_NONE));
        export_add_host_row(export, &row, db_int(rows, THREAD));
    }
    db_finish(rows);
}

static void read_minor_calls(struct nsys_export *export, const char *table, enum ev_kind kind,
                             const char *cat)
{
    enum {
        THREAD = 2,
        NAME,
        CLASS
    };
    struct db_rows *rows =
        db_select(export->cupti.db, table,
                  (const char *[]){CUPTI_SPAN_COLUMNS, "globalTid", "nameId", "eventClass", NULL});
    struct nv_row row;

    while (db_next(rows)) {
        if (kind == EV_OS && db_int_or(rows, CLASS, OS_CALL_CLASS) != OS_CALL_CLASS)
            continue;
        cupti_start_span(&export->cupti, rows, kind, cat, &row);
        row.name_id = db_int_or(rows, NAME, -1);
        export_add_minor_row(export, &row, db_int(rows, THREAD));
    }
    db_finish(rows);
}

static void read_mpi_calls(struct nsys_export *export, const char *table, const char *cat,
                           const char *clause)
{
    enum {
        THREAD = 2,
        NAME,
        NUMBERS
    };
    static const enum nv_number numbers[] = {NV_BYTES, NV_RECEIVED_BYTES, NV_ROOT, NV_PEER,
                                             NV_TAG,   NV_COMMUNICATOR};
    struct db_rows *rows = db_select_where(
        export->cupti.db, table,
        (const char *[]){CUPTI_SPAN_COLUMNS, "globalTid", "textId", "size", "recvSize", "rootRank",
                         "remoteRank", "tag", "commUid", NULL},
        clause);
    struct nv_row row;

    while (db_next(rows)) {
        cupti_start_span(&export->cupti, rows, EV_MPI, cat, &row);
        row.name_id = db_int_or(rows, NAME, -1);
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            nv_row_set(&row, numbers[i], db_int_or(rows, NUMBERS + (int)i, EV_NONE));
        export_add_host_row(export, &row, db_int(rows, THREAD));
    }
    db_finish(rows);
}

static int64_t session_length_ns(struct db *db)
{
    struct db_rows *rows = db_select(db, "ANALYSIS_DETAILS", (const char *[]){"duration", NULL});
    int64_t length_ns = 0;

    while (db_next(rows))
        length_ns = MAX(length_ns, db_int(rows, 0));
    db_finish(rows);
    return length_ns;
}

bool nsys_export_read(struct db *db, struct ingest *ingest, struct error *error)
{
    struct nsys_export export = {.processes = MAP_SET,
                                 .last_process = -1,
                                 .devices = MAP_OF(int64_t),
                                 .session_ns = session_length_ns(db)};

    cupti_open(&export.cupti, db, ingest,
               db_select_where(db, "StringIds", (const char *[]){"value", NULL}, "WHERE id = ?"));
    ingest_trust_time_zero(ingest);
    export_read_device_work(&export);
    read_cuda_calls(&export);
    export_read_waits(&export);
    export_read_nvtx(&export);
    read_mpi_calls(&export, "MPI_P2P_EVENTS", NV_MPI_P2P, "");
    read_mpi_calls(&export, "MPI_COLLECTIVES_EVENTS", NV_MPI_COLLECTIVE, "");
    /* One MPI_Waitall has a row for each of its requests. */
    read_mpi_calls(&export, "MPI_START_WAIT_EVENTS", NV_MPI_START_WAIT, "GROUP BY 1, 2, 3, 4");
    read_mpi_calls(&export, "MPI_OTHER_EVENTS", NV_MPI_OTHER, "");
    read_minor_calls(&export, "OSRT_API", EV_OS, "osrt");
    read_minor_calls(&export, "PROFILER_OVERHEAD", EV_OTHER, NV_OVERHEAD);
    export_read_metrics(&export);
    export_warn_of_unread_work(&export);
    export_describe_sources(&export);

    cupti_close(&export.cupti);
    map_free(&export.processes);
    map_free(&export.devices);
    return !error->failed;
}
