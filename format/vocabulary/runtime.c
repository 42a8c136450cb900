#include "format/vocabulary/runtime.h"

#include "format/event/args.h"
#include "format/vocabulary/argument_facts.h"
#include "format/vocabulary/name_rules.h"

enum {
    NAME_LETTERS_MAX = 128,
    NOT = -1, /* in a column of the table of calls */
};

/* The calls of every runtime: CUDA and HIP first, then Intel's Unified Runtime and Level Zero,
 * OpenCL and Ascend's. The first row that matches counts. */
static const struct call {
    const char *part; /* of the name; after "=", all of it but for an ending such as _v3020 */
    uint32_t flags;
    int role;
    int wait;
} calls[] = {
    {"LaunchKernel", EV_SHAPE_LAUNCH, NOT, NOT},
    {"LaunchCooperativeKernel", EV_SHAPE_LAUNCH, NOT, NOT},
    {"=cudaLaunch", EV_SHAPE_LAUNCH, NOT, NOT},
    {"=cuLaunch", EV_SHAPE_LAUNCH, NOT, NOT},
    {"cuLaunchGrid", EV_SHAPE_LAUNCH, NOT, NOT},
    {"hipLaunchByPtr", EV_SHAPE_LAUNCH, NOT, NOT},
    {"GraphLaunch", EV_SHAPE_LAUNCH, EV_ROLE_GRAPH_LAUNCH, NOT},
    {"DeviceSynchronize", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_DEVICE},
    {"CtxSynchronize", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_DEVICE},
    {"cudaThreadSynchronize", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_DEVICE},
    {"StreamSynchronize", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_STREAM},
    {"EventSynchronize", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_EVENT},
    {"EventRecord", 0, EV_ROLE_EVENT_RECORD, NOT},
    {"StreamWaitEvent", 0, EV_ROLE_STREAM_WAIT, NOT},
    {"EventQuery", 0, EV_ROLE_QUERY, NOT},
    {"StreamQuery", 0, EV_ROLE_QUERY, NOT},
    {"StreamBeginCapture", EV_SHAPE_CAPTURE, NOT, NOT},
    {"StreamEndCapture", EV_SHAPE_CAPTURED, NOT, NOT},

    {"EnqueueKernelLaunch", EV_SHAPE_LAUNCH, NOT, NOT},
    {"EnqueueCooperativeKernelLaunch", EV_SHAPE_LAUNCH, NOT, NOT},
    {"EnqueueUSMMemcpy", 0, EV_ROLE_ASYNC_TRANSFER, NOT},
    {"EnqueueUSMFill", 0, EV_ROLE_ASYNC_TRANSFER, NOT},
    {"zeCommandListAppendMemoryCopy", 0, EV_ROLE_ASYNC_TRANSFER, NOT},
    {"zeCommandListAppendMemoryFill", 0, EV_ROLE_ASYNC_TRANSFER, NOT},
    {"=urQueueFinish", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_STREAM},
    {"=piQueueFinish", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_STREAM},
    {"zeCommandQueueSynchronize", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_STREAM},
    {"zeCommandListHostSynchronize", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_STREAM},
    {"=urEventWait", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_EVENT},
    {"=piEventsWait", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_EVENT},
    {"zeEventHostSynchronize", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_EVENT},
    {"zeFenceHostSynchronize", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_EVENT},

    {"clEnqueueNDRangeKernel", EV_SHAPE_LAUNCH, NOT, NOT},
    {"=clFinish", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_STREAM},
    {"=clWaitForEvents", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_EVENT},

    {"=Node@launch", EV_SHAPE_LAUNCH, NOT, NOT},
    {"aclrtSynchronizeDevice", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_DEVICE},
    {"aclrtSynchronizeStream", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_STREAM},
    {"aclrtSynchronizeEvent", EV_SHAPE_WAITS, NOT, EV_HOST_WAITS_FOR_EVENT},
    {"aclrtRecordEvent", 0, EV_ROLE_EVENT_RECORD, NOT},
};

static const struct {
    const char *name;
    enum ev_wait wait;
} waits[] = {
    {"Context Sync", EV_HOST_WAITS_FOR_DEVICE},
    {"Stream Sync", EV_HOST_WAITS_FOR_STREAM},
    {"Event Sync", EV_HOST_WAITS_FOR_EVENT},
    {"Stream Wait Event", EV_STREAM_WAITS_FOR_EVENT},
};

/* Matched in order, against the start of each end in "Memcpy HtoD (Pageable -> Device)". */
static const struct {
    const char *words;
    enum ev_memory memory;
} memories[] = {
    {"Pageable", EV_PAGEABLE}, {"Pinned", EV_PINNED},  {"Device Static", EV_STATIC},
    {"Device", EV_ON_DEVICE},  {"Array", EV_IN_ARRAY}, {"Managed Static", EV_STATIC_MANAGED},
    {"Managed", EV_MANAGED},
};

/* Matched in order, against a name's letters and digits. A CUDA array is on the device, and
 * Level Zero's M is memory from malloc. */
static const struct {
    enum ev_direction direction;
    const char *spellings[10];
} directions[] = {
    {EV_PEER_TO_PEER, {"ptop", "p2p", "peertopeer"}},
    {EV_HOST_TO_DEVICE, {"htod", "htoa", "h2d", "m2d", "hosttodevice", "hosttoarray"}},
    {EV_DEVICE_TO_HOST, {"dtoh", "atoh", "d2h", "d2m", "devicetohost", "arraytohost"}},
    {EV_DEVICE_TO_DEVICE,
     {"dtod", "dtoa", "atod", "atoa", "d2d", "devicetodevice", "devicetoarray", "arraytodevice",
      "arraytoarray"}},
    {EV_HOST_TO_HOST, {"htoh", "h2h", "hosttohost"}},
};

static enum ev_direction direction_of_copy(struct str name)
{
    char letters[NAME_LETTERS_MAX];
    size_t count = 0;

    for (size_t i = 0; i < name.len && count < sizeof letters; i++) {
        if (is_letter(name.ptr[i]) || is_digit(name.ptr[i]))
            letters[count++] = name.ptr[i];
    }
    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        for (const char *const *spelling = directions[i].spellings; *spelling; spelling++) {
            if (str_contains_any_case((struct str){letters, count}, str_of(*spelling)))
                return directions[i].direction;
        }
    }
    return EV_UNKNOWN_DIRECTION;
}

static const struct call *call_named(struct str name)
{
    struct str ending = name;
    struct str stem = str_split(&ending, '_');

    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        const char *part = calls[i].part;
        if (*part == '=' ? str_is(stem, part + 1) : str_find(name, str_of(part)) != NULL)
            return &calls[i];
    }
    return NULL;
}

uint32_t flags_of_call(struct str name)
{
    const struct call *call = call_named(name);

    return call ? call->flags : 0;
}

bool is_memory_kernel(struct str name)
{
    return str_starts(name, STR("__amd_rocclr_copy")) ||
           str_starts(name, STR("__amd_rocclr_fill")) || str_starts(name, STR("MEMORY_COPY_"));
}

enum ev_kind kind_of_work(struct str name)
{
    static const struct name_rule rules[] = {
        {EV_MEMCPY,
         "memcpy memcopy memorycopy memory_copy <dma> readbuffer writebuffer copybuffer"},
        {EV_MEMSET, "memset memfill memoryfill fillbuffer"},
    };
    static struct name_rules transfers = NAME_RULES(rules);

    return (enum ev_kind)name_rules_verdict(&transfers, name, EV_KERNEL);
}

bool suggests_device(struct str name)
{
    static const struct name_rule rules[] = {
        {true, "gpu <npu> <tpu> <xpu> <hpu> <ipu> <mlu> <dcu> <aiu> <fpga> <neuron <device> "
               "<accel <hardware> <kernel <stream>"},
    };
    static struct name_rules hints = NAME_RULES(rules);

    return name_rules_verdict(&hints, name, false);
}

bool states_device_and_stream(const struct ev_shape *shape)
{
    struct ev_arg arg;

    return ev_find_arg(shape->args, STR("device"), &arg) &&
           ev_find_arg(shape->args, STR("stream"), &arg);
}

bool is_profilers_own_category(struct str cat)
{
    return str_is(cat, "cuda_profiler_range") || str_is(cat, "overhead") ||
           str_is(cat, "cuda_event");
}

/* Or EV_NONE. A runtime's function has a prefix: XLA's "MemcpyD2H" does not say which it was. */
static int64_t role_in_transfer(struct str call)
{
    struct str prefixed = str_after(call, MIN(call.len, 1));
    bool copies = str_find(prefixed, STR("Memcpy"));

    if (!copies && !str_find(prefixed, STR("Memset")))
        return EV_NONE;
    if (str_find(call, STR("Async")))
        return EV_ROLE_ASYNC_TRANSFER;
    return copies ? EV_ROLE_BLOCKING_COPY : EV_ROLE_BLOCKING_MEMSET;
}

void add_call_facts(struct buf *facts, const struct ev_shape *call)
{
    const struct call *known = call_named(call->name);
    struct str symbol = literal_argument(call, "symbol");

    if (known && known->role != NOT)
        ev_facts_add_number(facts, EV_FACT_ROLE, known->role);
    if (known && known->wait != NOT)
        ev_facts_add_number(facts, EV_FACT_WAIT, known->wait);
    if (!known)
        ev_facts_add_number(facts, EV_FACT_ROLE, role_in_transfer(call->name));
    if (str_starts(symbol, call->name))
        ev_facts_add_text(facts, EV_FACT_SYMBOL, symbol);
}

static int64_t memory_named(struct str end)
{
    end = str_trim(end);
    for (size_t i = 0; i < COUNT_OF(memories); i++) {
        struct str words = str_of(memories[i].words);
        if (str_equal_any_case((struct str){end.ptr, MIN(end.len, words.len)}, words))
            return memories[i].memory;
    }
    return EV_NONE;
}

/* What the arguments say comes before what the name does. */
static struct str argument_or(const struct ev_shape *shape, const char *key, struct str otherwise)
{
    struct str text = literal_argument(shape, key);

    return text.len ? text : otherwise;
}

void add_transfer_facts(struct buf *facts, const struct ev_shape *copy_or_memset)
{
    const struct ev_shape *shape = copy_or_memset;
    struct str ends = shape->name;

    add_number_argument(facts, EV_FACT_BYTES, shape, "bytes", false);
    if (str_find(str_split(&ends, '('), STR("Unified")))
        ev_facts_add_number(facts, EV_FACT_ROLE, EV_ROLE_PAGE_MIGRATION);
    if (shape->kind == EV_MEMCPY) {
        enum ev_direction direction = direction_of_copy(literal_argument(shape, "copy kind"));
        if (direction == EV_UNKNOWN_DIRECTION)
            direction = direction_of_copy(shape->name);
        ev_facts_add_number(facts, EV_FACT_DIRECTION, direction);
        ev_facts_add_number(facts, EV_FACT_FROM_MEMORY,
                            memory_named(argument_or(shape, "src kind", str_split(&ends, '>'))));
    }
    ev_facts_add_number(facts, EV_FACT_TO_MEMORY,
                        memory_named(argument_or(shape, "dst kind", ends)));
}

void add_wait_facts(struct buf *facts, const struct ev_shape *sync)
{
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        if (str_is(sync->name, waits[i].name))
            ev_facts_add_number(facts, EV_FACT_WAIT, waits[i].wait);
    }
    add_number_argument(facts, EV_FACT_AWAITED_STREAM, sync, "wait_on_stream", false);
    add_number_argument(facts, EV_FACT_AWAITED_CORRELATION, sync,
                        "wait_on_cuda_event_record_corr_id", false);
}

void add_allocation_facts(struct buf *facts, const struct ev_shape *instant)
{
    bool failed = str_is(instant->name, "[OutOfMemory]");

    if (!failed && !str_is(instant->name, "[memory]"))
        return;
    ev_facts_add_number(facts, EV_FACT_ROLE, failed ? EV_ROLE_OUT_OF_MEMORY : EV_ROLE_ALLOCATION);
    add_number_argument(facts, EV_FACT_BYTES, instant, "Bytes", true);
    add_number_argument(facts, EV_FACT_IS_ON_DEVICE, instant, "Device Type", false);
    add_number_argument(facts, EV_FACT_DEVICE, instant, "Device Id", false);
    add_number_argument(facts, EV_FACT_ADDRESS, instant, "Addr", true);
    add_number_argument(facts, EV_FACT_ALLOCATED_BYTES, instant, "Total Allocated", true);
    add_number_argument(facts, EV_FACT_RESERVED_BYTES, instant, "Total Reserved", true);
}
