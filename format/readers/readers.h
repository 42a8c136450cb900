/* What a reader is, and the table of them. A format is recognised from the content, never from the
 * name. */
#ifndef FORMAT_READERS_READERS_H
#define FORMAT_READERS_READERS_H

#include "format/readers/trace_file.h"

enum trace_match {
    TRACE_NO,
    /* It cannot be ruled out. In a directory or an archive it is passed over if it is short, or if
     * reading fails with error->foreign. */
    TRACE_PERHAPS,
    /* A format that evtools cannot read, or that holds no events; `read` fails with advice. In a
     * directory or an archive it is passed over, unless there is nothing better. */
    TRACE_ADVICE,
    TRACE_YES,
};

enum {
    /* A form this rich holds its whole capture in one file. In an archive the first such form is
     * read as it comes, where poorer ones wait for the archive's end. */
    TRACE_RICHNESS_WHOLE = 20,
};

typedef void trace_name_fn(const struct trace_file *file, struct buf *name);

struct trace_reader {
    const char *name;
    enum trace_match (*recognise)(const struct trace_file *file);
    /* Hands the file's events to the ingest. False, with *error set, on bad input. */
    bool (*read)(struct trace_file *file, struct ingest *ingest, struct error *error);

    /* For a capture that is spread over files, or saved in several forms; else NULL. Appends the
     * capture's name, which is the same for all its files, such as their path without its ending.
     * The files of one capture and one reader are read, in turn, into one ingest. */
    trace_name_fn *add_capture_name;
    /* Of the forms of one capture in a directory, only the richest is read. */
    int richness;
    /* Called after the last file of a capture has been read; may be NULL. */
    bool (*end_capture)(struct ingest *ingest, struct error *error);
    /* The reader itself opens what lies beside the file under the capture's name, with any ending
     * or none. A directory's listing leaves those out. */
    bool opens_siblings;
    /* For a file that a capture in another folder may repeat; else NULL. Appends that capture's
     * name. Where a directory or an archive has that capture, this file is passed over. */
    trace_name_fn *add_repeater_name;
    /* For a file that its producer may copy under a name of its own; else NULL. Appends the capture
     * name that the copy would have, which is then one more form of this file's capture. */
    trace_name_fn *add_copy_name;
    /* For a CSV; else NULL. The one column for want of which the file is not recognised, or NULL.
     */
    const char *(*missing_column)(struct str head);
};

/* The first reader with the best match. There always is one: the last only says that the file is of
 * no known format. */
const struct trace_reader *trace_reader_for(const struct trace_file *file, enum trace_match *match);
/* For a file of no known format: the reader whose CSV it would be with *column, or NULL. */
const struct trace_reader *trace_reader_lacking(const struct trace_file *file, const char **column);

#endif
