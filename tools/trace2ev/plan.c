#include "tools/trace2ev/plan.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/mem.h"
#include "common/io/archive.h"
#include "format/syntax/json/check.h"

enum {
    NAMES_SHOWN = 6,
};

struct planner {
    struct plan plan;
    bool recursive;
    struct map first_files; /* by family_of, the first struct candidate */
    struct passed_over passed;
    bool passed_subfolder;
    const char *file_with_advice; /* the first file passed over for which there is advice */
};

/* A file that may be a trace, and what its start says about it. */
struct candidate {
    const char *path;
    enum trace_match match;
    const struct trace_reader *reader;
    struct str capture;  /* empty if the file is a capture by itself */
    struct str repeater; /* the capture that would repeat it, if any */
    struct str copy;     /* the capture that would be a copy of it, if any */
    bool is_short;
};

void passed_over_add(struct passed_over *passed, const char *name)
{
    if (++passed->count <= NAMES_SHOWN)
        buf_printf(&passed->names, "%s%s", passed->count > 1 ? ", " : "", name);
}

void passed_over_print(struct passed_over *passed, const char *place, const char *advice)
{
    if (passed->count > NAMES_SHOWN)
        buf_printf(&passed->names, " and %zu more", passed->count - NAMES_SHOWN);
    if (passed->count)
        diag_note("%s: passed over %s%s", place, buf_c_str(&passed->names), advice);
    buf_free(&passed->names);
    passed->count = 0;
}

/* An empty or unreadable file with a trace's name is a rank that would otherwise be lost unseen. */
static bool has_trace_name(const char *path)
{
    const char *name = strrchr(path, '/');

    name = name ? name : path;
    if (str_ends(str_of(name), STR(".done"))) /* only says that another file is whole */
        return false;
    return strstr(name, ".json") || str_ends(str_of(name), STR(".sqlite")) ||
           str_ends(str_of(name), STR(".nsys-rep"));
}

bool is_blank_or_cut_trace(const struct trace_file *file)
{
    struct str text = str_trim(file->head);
    struct str stem;
    size_t len;

    if (text.len == 0 || text.ptr[0] == '\0')
        return has_trace_name(file->name);
    return trace_file_stem(file, ".json", &stem) && file->head.len < TRACE_HEAD_SIZE &&
           (text.ptr[0] == '{' || text.ptr[0] == '[') && json_check(text, &len) == JSON_UNFINISHED;
}

/* Takes one of a reader's add_*_name, or NULL. */
static struct str name_from(trace_name_fn *add_name, const struct trace_file *file,
                            struct plan *plan)
{
    struct buf name = {0};

    if (add_name)
        add_name(file, &name);
    struct str kept = arena_copy(&plan->arena, buf_str(&name));
    buf_free(&name);
    return kept;
}

static struct candidate examine_file(struct planner *planner, const char *path)
{
    struct candidate candidate = {.path = path};
    struct error error = {0};
    struct input *input = input_open(path, &error);
    struct trace_file file;

    if (!input || !trace_file_open(&file, path, path, input, &error)) {
        candidate.match = input || has_trace_name(path) ? TRACE_YES : TRACE_NO;
        return candidate;
    }
    candidate.reader = trace_reader_for(&file, &candidate.match);
    candidate.is_short = file.head.len < TRACE_HEAD_SIZE;
    if (candidate.match < TRACE_ADVICE && is_archive(file.head)) {
        candidate = (struct candidate){path, .match = TRACE_PERHAPS};
    } else if (candidate.match < TRACE_ADVICE && is_blank_or_cut_trace(&file)) {
        candidate.match = TRACE_YES;
    } else {
        candidate.capture = name_from(candidate.reader->add_capture_name, &file, &planner->plan);
        candidate.repeater = name_from(candidate.reader->add_repeater_name, &file, &planner->plan);
        candidate.copy = name_from(candidate.reader->add_copy_name, &file, &planner->plan);
    }
    trace_file_close(&file);
    return candidate;
}

/* Gives each copy the capture of its original. */
static void adopt_copies(struct candidate *candidates, size_t count)
{
    struct map originals = MAP_OF(struct str);

    for (const struct candidate *seen = candidates; seen < candidates + count; seen++) {
        if (seen->copy.len)
            *(struct str *)map_put(&originals, seen->copy, NULL) = seen->capture;
    }
    for (struct candidate *seen = candidates; seen < candidates + count; seen++) {
        const struct str *original = map_find(&originals, seen->capture);
        if (original)
            seen->capture = *original;
    }
    map_free(&originals);
}

static struct capture *add_capture(struct plan *plan, const char *name)
{
    plan->captures =
        mem_grow(plan->captures, &plan->capacity, plan->count + 1, sizeof *plan->captures);
    plan->captures[plan->count].name = name;
    return &plan->captures[plan->count++];
}

static void add_file(struct plan *plan, struct capture *capture, const char *path)
{
    struct capture_file **link = &capture->files;

    while (*link)
        link = &(*link)->next;
    *link = arena_alloc(&plan->arena, sizeof **link);
    (*link)->path = path;
}

static bool is_readable(const struct candidate *candidate)
{
    return candidate->match == TRACE_YES ||
           (candidate->match == TRACE_PERHAPS && !candidate->is_short);
}

/* What all the files that hold the same events have in common. */
static struct str family_of(const struct candidate *candidate)
{
    return candidate->repeater.len ? candidate->repeater : candidate->capture;
}

/* A file in the plan that holds the same events in another form, or NULL. */
static const struct candidate *other_form(const struct planner *planner,
                                          const struct candidate *candidate)
{
    const struct candidate *first = map_find(&planner->first_files, family_of(candidate));

    return first && first->reader != candidate->reader ? first : NULL;
}

/* A file that is named is read, even if another form of it is named too. */
static void note_form(struct planner *planner, const struct candidate *candidate)
{
    const struct candidate *other = other_form(planner, candidate);
    bool added;

    if (!is_readable(candidate))
        return;
    if (other)
        diag_warn("%s and %s look like two forms of one capture, whose work is then counted twice; "
                  "name only one, or their directory",
                  other->path, candidate->path);
    struct candidate *first = map_put(&planner->first_files, family_of(candidate), &added);
    if (added)
        *first = *candidate;
}

/* Files of one capture and one reader join the capture that the first of them began. */
static void add_candidate(struct planner *planner, struct map *joined,
                          const struct candidate *candidate, bool in_directory)
{
    struct plan *plan = &planner->plan;
    struct capture *capture = NULL;

    if (candidate->capture.len) {
        struct buf key = {0};
        bool added;
        buf_printf(&key, "%s\n%s", candidate->reader->name, candidate->capture.ptr);
        size_t *index = map_put(joined, buf_str(&key), &added);
        buf_free(&key);
        if (added)
            *index = plan->count;
        else
            capture = &plan->captures[*index];
        note_form(planner, candidate);
    }
    if (capture)
        capture->name = candidate->capture.ptr;
    else
        capture = add_capture(plan, candidate->path);
    capture->may_be_no_trace = in_directory && candidate->match == TRACE_PERHAPS;
    add_file(plan, capture, candidate->path);
}

static void refuse(struct plan *plan, const char *name, const char *fault)
{
    struct buf text = {0};

    buf_printf(&text, "%s: %s", name, fault);
    add_capture(plan, name)->refusal = arena_copy(&plan->arena, buf_str(&text)).ptr;
    buf_free(&text);
}

static const char *base_name(const char *path)
{
    return strrchr(path, '/') + 1;
}

/* Whether the path is one of the stems, with an ending. */
static bool is_opened_by_a_reader(const struct map *stems, const char *path)
{
    const char *dot = strrchr(base_name(path), '.');

    return dot && map_find(stems, str_between(path, dot));
}

/* Returns whether any of them is certainly a trace. */
static bool add_richest(struct planner *planner, const struct candidate *candidates, size_t count,
                        const struct map *stems)
{
    struct map richest = MAP_OF(int);
    struct map joined = MAP_OF(size_t);
    bool found = false;

    for (const struct candidate *seen = candidates; seen < candidates + count; seen++) {
        if (is_readable(seen) && seen->capture.len) {
            int *richness = map_put(&richest, seen->capture, NULL);
            *richness = MAX(*richness, seen->reader->richness);
        }
    }
    for (const struct candidate *seen = candidates; seen < candidates + count; seen++) {
        const int *richness = map_find(&richest, seen->capture);
        bool is_repeated = seen->repeater.len && other_form(planner, seen);
        if (is_readable(seen) && !is_repeated &&
            (!richness || *richness == seen->reader->richness)) {
            add_candidate(planner, &joined, seen, true);
            found |= seen->match == TRACE_YES;
            continue;
        }
        if (is_opened_by_a_reader(stems, seen->path))
            continue;
        passed_over_add(&planner->passed, base_name(seen->path));
        if (seen->match == TRACE_ADVICE && !planner->file_with_advice)
            planner->file_with_advice = seen->path;
    }
    map_free(&richest);
    map_free(&joined);
    return found;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct candidate *)left)->path, ((const struct candidate *)right)->path);
}

/* The entries that are not hidden, in byte order, with only their paths filled in. */
static struct candidate *list_directory(struct plan *plan, const char *directory, size_t *count)
{
    DIR *listing = opendir(directory);
    struct candidate *entries = NULL;
    struct buf path = {0};
    size_t capacity = 0;

    *count = 0;
    for (const struct dirent *entry; listing && (errno = 0, entry = readdir(listing));) {
        if (entry->d_name[0] == '.')
            continue;
        path.len = 0;
        buf_printf(&path, "%s%s%s", directory, str_ends(str_of(directory), STR("/")) ? "" : "/",
                   entry->d_name);
        entries = mem_grow(entries, &capacity, *count + 1, sizeof *entries);
        entries[(*count)++].path = arena_copy(&plan->arena, buf_str(&path)).ptr;
    }
    if (errno) {
        path.len = 0;
        buf_printf(&path, "cannot list: %s; check the permissions", strerror(errno));
        refuse(plan, directory, buf_c_str(&path));
    }
    if (listing)
        closedir(listing);
    buf_free(&path);
    if (*count)
        qsort(entries, *count, sizeof *entries, by_name);
    return entries;
}

/* The directories above the one being listed, so that a link back up is not followed. */
struct ancestor {
    dev_t device;
    ino_t inode;
    const struct ancestor *parent;
};

static bool is_among(const struct ancestor *ancestor, const struct stat *status)
{
    while (ancestor && (ancestor->device != status->st_dev || ancestor->inode != status->st_ino))
        ancestor = ancestor->parent;
    return ancestor != NULL;
}

static void add_directory(struct planner *planner, const char *directory,
                          const struct ancestor *self)
{
    size_t count;
    struct candidate *entries = list_directory(&planner->plan, directory, &count);
    struct candidate *files = mem_zalloc(count, sizeof *files);
    size_t file_count = 0;
    struct map stems = MAP_SET;
    struct stat status;

    for (size_t i = 0; i < count; i++) {
        if (stat(entries[i].path, &status) != 0 || S_ISREG(status.st_mode))
            files[file_count++] = examine_file(planner, entries[i].path);
    }
    for (const struct candidate *seen = files; seen < files + file_count; seen++) {
        if (seen->capture.len && seen->reader->opens_siblings)
            map_put(&stems, seen->capture, NULL);
    }
    adopt_copies(files, file_count);
    bool descends = !add_richest(planner, files, file_count, &stems) || planner->recursive;
    for (size_t i = 0; i < count; i++) {
        if (stat(entries[i].path, &status) != 0 || !S_ISDIR(status.st_mode) ||
            is_among(self, &status) || map_find(&stems, str_of(entries[i].path)))
            continue;
        if (descends)
            add_directory(planner, entries[i].path,
                          &(struct ancestor){status.st_dev, status.st_ino, self});
        else
            passed_over_add(&planner->passed, base_name(entries[i].path));
        planner->passed_subfolder |= !descends;
    }
    map_free(&stems);
    mem_free(files);
    mem_free(entries);
}

static void add_operand_directory(struct planner *planner, const char *directory,
                                  const struct stat *status)
{
    struct plan *plan = &planner->plan;
    size_t before = plan->count;

    planner->file_with_advice = NULL;
    planner->passed_subfolder = false;
    add_directory(planner, directory, &(struct ancestor){status->st_dev, status->st_ino, NULL});
    passed_over_print(&planner->passed, directory,
                      planner->passed_subfolder ? "; -r reads subfolders too" : "");
    if (plan->count == before && planner->file_with_advice)
        add_file(plan, add_capture(plan, planner->file_with_advice), planner->file_with_advice);
    else if (plan->count == before)
        refuse(plan, directory,
               "there is no trace in this directory or below it; name the one "
               "that the profiler wrote to");
}

static uint64_t total_size(const struct plan *plan)
{
    uint64_t bytes = 0;
    struct stat status;

    for (size_t i = 0; i < plan->count; i++) {
        for (const struct capture_file *file = plan->captures[i].files; file; file = file->next) {
            if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode))
                return 0;
            bytes += (uint64_t)status.st_size;
        }
    }
    return bytes;
}

static bool operand_is(const char *operand, mode_t type, struct stat *status)
{
    return strcmp(operand, "-") != 0 && stat(operand, status) == 0 &&
           (status->st_mode & S_IFMT) == type;
}

struct plan plan_make(const char *const *operands, size_t count, bool recursive)
{
    struct planner planner = {.recursive = recursive, .first_files = MAP_OF(struct candidate)};
    struct map joined = MAP_OF(size_t);
    struct candidate *named = mem_zalloc(count, sizeof *named);
    struct stat status;

    for (size_t i = 0; i < count; i++) {
        bool is_file = count > 1 && operand_is(operands[i], S_IFREG, &status);
        named[i] =
            is_file ? examine_file(&planner, operands[i]) : (struct candidate){.path = operands[i]};
    }
    adopt_copies(named, count);
    for (size_t i = 0; i < count; i++) {
        if (operand_is(operands[i], S_IFDIR, &status))
            add_operand_directory(&planner, operands[i], &status);
        else
            add_candidate(&planner, &joined, &named[i], false);
    }
    mem_free(named);
    map_free(&planner.first_files);
    map_free(&joined);
    planner.plan.bytes = total_size(&planner.plan);
    return planner.plan;
}

void plan_free(struct plan *plan)
{
    mem_free(plan->captures);
    arena_free(&plan->arena);
}
