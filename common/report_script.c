#include "common/report_script.h"

#include <csv.h>

#include "common/text.h"

typedef signed char byte_vector __attribute__((vector_size(16)));

void script_add_lead(struct buf *out, enum cli_format format, size_t column, struct str name)
{
    if (format == CLI_FORMAT_JSON) {
        buf_add_char(out, column ? ',' : '{');
        text_add_json(out, name);
        buf_add_char(out, ':');
    } else if (column) {
        buf_add_char(out, format == CLI_FORMAT_CSV ? ',' : '\t');
    }
}

/* Whether the text is printable ASCII without either of two characters. Kernel names run to
 * hundreds of bytes and nearly all are, so this looks at sixteen at a time. */
static bool is_plain(struct str text, signed char one, signed char other)
{
    byte_vector found = {0};
    uint64_t halves[2];

    if (text.len < sizeof found) {
        for (size_t i = 0; i < text.len; i++) {
            signed char c = (signed char)text.ptr[i];
            if (c < ' ' || c == 0x7f || c == one || c == other)
                return false;
        }
        return true;
    }
    for (size_t at = 0; at < text.len; at += sizeof found) {
        byte_vector bytes;
        memcpy(&bytes, text.ptr + MIN(at, text.len - sizeof bytes), sizeof bytes);
        found |= (bytes < ' ') | (bytes == 0x7f) | (bytes == one) | (bytes == other);
    }
    memcpy(halves, &found, sizeof halves);
    return !(halves[0] | halves[1]);
}

static void add_tsv(struct buf *out, struct str text)
{
    if (is_plain(text, 0, 0))
        buf_add_str(out, text);
    else
        text_add_escaped(out, text);
}

static void add_json(struct buf *out, struct str text)
{
    if (!is_plain(text, '"', '\\')) {
        text_add_json(out, text);
        return;
    }
    buf_add_char(out, '"');
    buf_add_str(out, text);
    buf_add_char(out, '"');
}

/* Spreadsheets may split at a semicolon too, and some readers trim bare cells. */
static bool needs_quotes(struct str cell)
{
    return !is_plain(cell, ',', '"') || memchr(cell.ptr, ';', cell.len) || cell.ptr[0] == ' ' ||
           cell.ptr[cell.len - 1] == ' ';
}

static void add_csv(struct buf *out, struct str text)
{
    size_t begin = out->len;

    if (text.len == 0)
        return;
    if (memchr("=+-@", text.ptr[0], 4))
        buf_add_char(out, '\'');
    add_tsv(out, text);

    size_t len = out->len - begin;
    if (!needs_quotes((struct str){out->ptr + begin, len}))
        return;
    size_t room = 2 * len + 2;
    char *quoted = buf_room(out, room);
    size_t quoted_len = csv_write(quoted, room, out->ptr + begin, len);
    memmove(out->ptr + begin, quoted, quoted_len);
    out->len = begin + quoted_len;
}

void script_add_text(struct buf *out, enum cli_format format, struct str text)
{
    if (format == CLI_FORMAT_TSV)
        add_tsv(out, text);
    else if (format == CLI_FORMAT_JSON)
        add_json(out, text);
    else
        add_csv(out, text);
}
