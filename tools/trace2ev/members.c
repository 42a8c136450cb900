#include "tools/trace2ev/members.h"

#include "common/base/mem.h"

#define SPOOL_MEMORY (256 * KIB)

struct members members_of(const char *archive, struct passed_over *passed)
{
    return (struct members){MAP_OF(struct member_capture), spool_with(SPOOL_MEMORY),
                            .passed = passed, strlen(archive) + 1};
}

void members_free(struct members *members)
{
    map_free(&members->captures);
    spool_free(&members->spool);
    arena_free(&members->arena);
}

static void pass_over(struct members *members, const char *name)
{
    passed_over_add(members->passed, name + members->prefix_len);
}

static void pass_over_waiting(struct members *members, struct member_capture *capture)
{
    for (; capture->members; capture->members = capture->members->later)
        pass_over(members, capture->members->name);
}

static struct member *keep(struct members *members, struct trace_file *file,
                           const struct trace_reader *reader)
{
    struct member *member = arena_alloc(&members->arena, sizeof *member);
    struct error fault = {0};

    *member = (struct member){arena_copy(&members->arena, str_of(file->name)).ptr, reader,
                              file->skipped, .begin = spool_size(&members->spool)};
    for (struct str bytes; (bytes = input_peek(file->input, 1, &fault)).len;) {
        spool_append(&members->spool, bytes.ptr, bytes.len);
        input_skip(file->input, bytes.len);
    }
    member->end = spool_size(&members->spool);
    if (fault.failed) {
        member->fault = arena_alloc(&members->arena, sizeof fault);
        *member->fault = fault;
    }
    return member;
}

/* Takes one of a reader's add_*_name, or NULL. Returns NULL if that gives no name. */
static struct member_capture *capture_of(struct members *members, const struct trace_file *file,
                                         trace_name_fn *add_name)
{
    struct buf name = {0};

    if (add_name)
        add_name(file, &name);
    struct member_capture *capture =
        name.len ? map_put(&members->captures, buf_str(&name), NULL) : NULL;
    buf_free(&name);
    return capture;
}

bool members_take(struct members *members, struct trace_file *file,
                  const struct trace_reader *reader)
{
    struct member_capture *copy = capture_of(members, file, reader->add_copy_name);

    if (copy) {
        pass_over_waiting(members, copy);
        copy->is_read = true;
    }
    struct member_capture *capture = capture_of(members, file, reader->add_capture_name);
    if (!capture)
        return false;
    const struct trace_reader *rival = capture->members ? capture->members->reader : reader;
    if (capture->is_read || (rival != reader && rival->richness >= reader->richness)) {
        pass_over(members, file->name);
        return true;
    }
    if (rival != reader)
        pass_over_waiting(members, capture);
    if (reader->richness >= TRACE_RICHNESS_WHOLE) {
        capture->is_read = true;
        return false;
    }

    struct member *member = keep(members, file, reader);
    struct member **link = &capture->members;
    capture->name = *link ? map_key_of(&members->captures, capture).ptr : member->name;
    while (*link)
        link = &(*link)->later;
    *link = member;
    if (reader->add_repeater_name) {
        struct buf name = {0};
        reader->add_repeater_name(file, &name);
        capture->repeater = arena_copy(&members->arena, buf_str(&name));
        buf_free(&name);
    }
    return true;
}

void members_pass_over_repeated(struct members *members)
{
    for (size_t i = 0; i < members->captures.count; i++) {
        struct member_capture *capture = map_at(&members->captures, i);
        if (capture->repeater.len && map_find(&members->captures, capture->repeater))
            pass_over_waiting(members, capture);
    }
}

struct kept_input {
    struct input input;
    const struct spool *spool;
    const struct member *member;
    uint64_t next;
};

static size_t produce(struct input *input, char *bytes, size_t len, struct error *error)
{
    struct kept_input *kept = (struct kept_input *)input;

    len = (size_t)MIN(len, kept->member->end - kept->next);
    if (len)
        spool_read(kept->spool, kept->next, bytes, len);
    else if (kept->member->fault && !error->failed)
        *error = *kept->member->fault;
    kept->next += len;
    return len;
}

bool member_open(const struct members *members, const struct member *member,
                 struct trace_file *file, struct error *error)
{
    struct kept_input *kept = mem_alloc(sizeof *kept);

    *kept = (struct kept_input){
        {.name = member->name, .produce = produce}, &members->spool, member, member->begin};
    if (!trace_file_open(file, member->name, NULL, &kept->input, error))
        return false;
    file->skipped = member->skipped;
    return true;
}
