#include "tools/evfilter/conditions.h"

static bool is_listed(const struct number_list *list, int64_t value)
{
    return list->count == 0 || (value != EV_NONE && number_list_has(list, (uint64_t)value));
}

static bool shape_fits(const struct conditions *wanted, const struct ev_shape *shape)
{
    return (!wanted->kinds.mask || ev_kind_in(shape->kind, wanted->kinds.mask)) &&
           (!wanted->classes.mask || (wanted->classes.mask << EV_COMPUTE >> shape->class & 1)) &&
           (!wanted->cat || pattern_matches(wanted->cat, shape->cat)) &&
           (!wanted->name || pattern_matches(wanted->name, shape->name));
}

static bool track_fits(const struct conditions *wanted, const struct ev_track *track)
{
    return is_listed(&wanted->ranks, track->source->rank) &&
           is_listed(&wanted->devices, track->device) &&
           (wanted->streams.count == 0 ||
            (track->has_stream && number_list_has(&wanted->streams, track->stream)));
}

/* EV_NONE is the least number, so a lower bound that was not given needs no test of its own. */
static bool times_fit(const struct conditions *wanted, const struct ev_event *event)
{
    int64_t start_ns = event->start_ns - event->track->source->origin_ns;

    return (start_ns >= wanted->from_ns || start_ns + event->dur_ns > wanted->from_ns) &&
           (wanted->to_ns == EV_NONE || start_ns < wanted->to_ns) &&
           event->dur_ns >= wanted->min_dur_ns &&
           (wanted->max_dur_ns == EV_NONE || event->dur_ns <= wanted->max_dur_ns);
}

bool conditions_hold(struct conditions *conditions, const struct ev_event *event)
{
    union ev_cached *fits;

    if (!times_fit(conditions, event) || !is_listed(&conditions->steps, event->step))
        return false;
    if (!ev_cache_has(&conditions->track_verdicts, &event->track->identity, &fits))
        fits->number = track_fits(conditions, event->track);
    if (!fits->number)
        return false;
    if (!ev_cache_has(&conditions->shape_verdicts, &event->shape->identity, &fits))
        fits->number = shape_fits(conditions, event->shape);
    return fits->number;
}

static int count_given(const struct conditions *given)
{
    return !!given->ranks.count + !!given->devices.count + !!given->streams.count +
           !!given->steps.count + !!given->kinds.mask + !!given->classes.mask + !!given->cat +
           !!given->name + !!given->under + (given->from_ns != EV_NONE) +
           (given->to_ns != EV_NONE) + (given->min_dur_ns != EV_NONE) +
           (given->max_dur_ns != EV_NONE);
}

uint32_t conditions_kinds_kept(const struct conditions *conditions)
{
    uint32_t named = conditions->kinds.mask;

    if (conditions->invert)
        return count_given(conditions) == 1 ? EV_ALL_KINDS & ~named : EV_ALL_KINDS;
    return (named ? named : EV_ALL_KINDS) &
           (conditions->classes.mask ? EV_WORK_KINDS : EV_ALL_KINDS);
}

bool conditions_exclude(const struct conditions *conditions, const struct ev_source *source)
{
    /* Input that was lost before it gave its rank may have been of any. */
    if (conditions->ranks.count == 0 || source->rank == EV_NONE ||
        (source->flags & EV_SOURCE_LOST && source->flags & EV_SOURCE_PROVISIONAL))
        return false;
    bool listed = is_listed(&conditions->ranks, source->rank);
    return conditions->invert ? listed && count_given(conditions) == 1 : !listed;
}

void conditions_free(struct conditions *conditions)
{
    number_list_free(&conditions->ranks);
    number_list_free(&conditions->devices);
    number_list_free(&conditions->streams);
    number_list_free(&conditions->steps);
    ev_cache_free(&conditions->shape_verdicts);
    ev_cache_free(&conditions->track_verdicts);
}
