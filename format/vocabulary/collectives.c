#include "format/vocabulary/collectives.h"

#include "format/event/args.h"
#include "format/event/communication.h"
#include "format/vocabulary/argument_facts.h"
#include "format/vocabulary/name_rules.h"
#include "format/vocabulary/runtime.h"

enum {
    NAME_LETTERS_MAX = 256
};

/* Compilers name a kernel after the operators around it, collectives included. */
static const struct name_rule compiled_rules[] = {
    {true, "^triton_poi_ ^triton_red_ ^triton_per_ ^triton_tem_ ^triton_for_ ^triton_spl_ "
           "^triton_unk_ ^triton__ ^cpp_fused_ ^cutlass_fused_ ^cutedsl_fused_ ^loop_&_fusion "
           "^input_&_fusion"},
};
static struct name_rules compiled_names = NAME_RULES(compiled_rules);

/* A bare "ccl" would match AMD's __amd_rocclr helpers. An "all" that begins no word may follow a
 * prefix, as in "MPIAllreduce", or be the end of another word, as in "SmallReduce". */
static const struct name_rule communication_rules[] = {
    {true, "nccl rccl hccl oneccl msccl nvshmem deep_ep:: 7deep_ep internode:: intranode:: "
           "cross_device_reduce epdispatch epcombine <allreduce <all_reduce <all-reduce <allgather "
           "<all_gather <all-gather reducescatter reduce_scatter reduce-scatter <alltoall "
           "<all_to_all <all-to-all"},
    {false, "<small <tall <call <recall <overall"},
    {true, "allreduce all_reduce allgather all_gather alltoall all_to_all"},
};
static struct name_rules communication_names = NAME_RULES(communication_rules);

/* Matched in order, against a name in lower case and without its separators. */
static const struct {
    const char *part;
    enum ev_operation operation;
} spellings[] = {
    {"allreduce", EV_ALL_REDUCE}, {"crossdevicereduce", EV_ALL_REDUCE},
    {"allgather", EV_ALL_GATHER}, {"reducescatter", EV_REDUCE_SCATTER},
    {"alltoall", EV_ALL_TO_ALL},  {"barrier", EV_BARRIER},
    {"broadcast", EV_BROADCAST},  {"bcast", EV_BROADCAST},
    {"reduce", EV_REDUCE},        {"gather", EV_GATHER},
    {"scatter", EV_SCATTER},      {"scan", EV_SCAN},
    {"sendrecv", EV_SEND_RECV},   {"send", EV_POINT_TO_POINT},
    {"recv", EV_POINT_TO_POINT},
};

/* PyTorch's element types, matched in order as prefixes. */
static const struct {
    const char *prefix;
    int64_t bytes;
} widths[] = {
    {"Float8", 1}, {"Float4", 1},      {"Float", 4},        {"BFloat16", 2},       {"Half", 2},
    {"Double", 8}, {"Long", 8},        {"Int", 4},          {"Short", 2},          {"Char", 1},
    {"Byte", 1},   {"Bool", 1},        {"UInt16", 2},       {"UInt32", 4},         {"UInt64", 8},
    {"QInt8", 1},  {"ComplexHalf", 4}, {"ComplexFloat", 8}, {"ComplexDouble", 16},
};

static enum ev_operation operation_in(struct str name)
{
    char letters[NAME_LETTERS_MAX];
    size_t count = 0;

    for (size_t i = 0; i < name.len && count < sizeof letters; i++) {
        if (is_letter(name.ptr[i]))
            letters[count++] = (char)(name.ptr[i] | 0x20);
    }
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (str_find((struct str){letters, count}, str_of(spellings[i].part)))
            return spellings[i].operation;
    }
    return EV_UNNAMED_OPERATION;
}

static int64_t width_of(struct str type)
{
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        if (str_starts(type, str_of(widths[i].prefix)))
            return widths[i].bytes;
    }
    return EV_NONE;
}

bool is_communication_kernel(const struct ev_shape *kernel)
{
    struct ev_arg arg;

    return (name_rules_verdict(&communication_names, kernel->name, false) &&
            !name_rules_verdict(&compiled_names, kernel->name, false)) ||
           ev_find_arg(kernel->args, STR("Collective name"), &arg);
}

static bool names_collective(const struct ev_shape *span)
{
    return ev_shape_fact(span, EV_FACT_OPERATION) != EV_NONE;
}

/* What a collective does to prepare its tensors is inside other operators, such as aten::copy_. A
 * range may be the user's own, around any kernels, so it speaks only for copies. */
bool carries_out_collective(const struct ev_shape *work, const struct ev_shape *op,
                            const struct ev_shape *range)
{
    if (work->class == EV_COMM || work->kind == EV_MEMSET)
        return false;
    if (work->kind == EV_KERNEL)
        return (work->class == EV_COMPUTE || kind_of_work(work->name) == EV_MEMCPY) &&
               ev_shape_fact(op, EV_FACT_OPERATION_IS_STATED) != EV_NONE &&
               !name_rules_verdict(&compiled_names, work->name, false);

    enum ev_direction direction = ev_copy_direction(work);
    if (direction != EV_PEER_TO_PEER && direction != EV_DEVICE_TO_DEVICE)
        return false;
    return names_collective(op) ||
           (names_collective(range) &&
            (!op || str_is(op->name, "record_param_comms") || str_starts(op->name, STR("c10d::"))));
}

/* The kernels of DeepEP and MoRI that move tokens to and from their experts, matched in order.
 * Their helpers, such as notify_dispatch, run once more for each and would be counted as instances.
 * A name that is still mangled has its length before it. */
static const struct {
    const char *part;
    enum ev_operation operation;
} expert_kernels[] = {
    {"dispatch_copy_epilogue", EV_UNNAMED_OPERATION},
    {"combine_reduce_epilogue", EV_UNNAMED_OPERATION},
    {"::dispatch", EV_DISPATCH},
    {"::combine", EV_COMBINE},
    {"8dispatchI", EV_DISPATCH},
    {"7combineI", EV_COMBINE},
    {"dispatch_ll", EV_DISPATCH},
    {"combine_ll", EV_COMBINE},
    {"dispatch_impl", EV_DISPATCH},
    {"combine_impl", EV_COMBINE},
    {"EpDispatchIntraNode", EV_DISPATCH},
    {"EpCombineIntraNode", EV_COMBINE},
    {"EpDispatchInterNode", EV_DISPATCH},
    {"EpCombineInterNode", EV_COMBINE},
};

static enum ev_operation operation_of_kernel(struct str name)
{
    for (size_t i = 0; i < COUNT_OF(expert_kernels); i++) {
        if (str_find(name, str_of(expert_kernels[i].part)))
            return expert_kernels[i].operation;
    }
    return operation_in(name);
}

static enum ev_operation operation_of_mpi_call(struct str name)
{
    enum ev_operation operation = operation_in(name);

    if (operation == EV_SEND_RECV || operation == EV_POINT_TO_POINT)
        return EV_POINT_TO_POINT;
    /* These return without waiting for the group, so their durations say nothing of it. */
    if (str_starts(name, STR("MPI_I")) || str_starts(name, STR("MPI_Neighbor")) ||
        str_ends(name, STR("_init")) || str_ends(name, STR("_local")))
        return EV_UNNAMED_OPERATION;
    return operation;
}

static const struct name_rule side_rules[] = {
    {EV_EITHER_SIDE, "sendrecv _init"},
    {EV_POSTS_SEND, "^mpi_isend ^mpi_issend ^mpi_ibsend ^mpi_irsend ^mpi_bsend"},
    {EV_POSTS_RECEIVE, "^mpi_irecv ^mpi_imrecv"},
    {EV_SENDS, "send"},
    {EV_RECEIVES, "recv"},
};
static struct name_rules side_names = NAME_RULES(side_rules);

static void add_operation(struct buf *facts, const struct ev_shape *shape)
{
    struct str stated = literal_argument(shape, "Collective name");
    enum ev_operation operation = operation_in(stated);
    struct str telling = operation == EV_UNNAMED_OPERATION ? shape->name : stated;
    bool is_gloo = shape->kind == EV_RANGE && str_starts(shape->name, STR("gloo:"));

    if (shape->kind == EV_MPI)
        operation = operation_of_mpi_call(shape->name);
    else if (operation != EV_UNNAMED_OPERATION)
        ev_facts_add_number(facts, EV_FACT_OPERATION_IS_STATED, true);
    else if (shape->class == EV_COMM)
        operation = operation_of_kernel(shape->name);
    else if (is_gloo || str_starts(shape->name, STR("nccl")))
        operation = operation_in(shape->name);
    if (operation == EV_UNNAMED_OPERATION)
        return;
    ev_facts_add_number(facts, EV_FACT_OPERATION, operation);
    if (operation == EV_POINT_TO_POINT)
        ev_facts_add_number(facts, EV_FACT_SIDE,
                            name_rules_verdict(&side_names, telling, EV_EITHER_SIDE));
    if (is_gloo)
        ev_facts_add_number(facts, EV_FACT_ROLE, EV_ROLE_HOST_COMMUNICATION);
}

void add_collective_facts(struct buf *facts, const struct ev_shape *shape)
{
    add_operation(facts, shape);
    if (!add_text_argument(facts, EV_FACT_GROUP, shape, "Process Group Name"))
        add_text_argument(facts, EV_FACT_GROUP, shape, "comm");
    add_text_argument(facts, EV_FACT_GROUP_RANKS, shape, "Process Group Ranks");
    if (!str_is(literal_argument(shape, "Process Group Description"), "undefined"))
        add_text_argument(facts, EV_FACT_GROUP_DESCRIPTION, shape, "Process Group Description");
    if (shape->class != EV_COMM && shape->kind != EV_MPI)
        return;

    add_number_argument(facts, EV_FACT_GROUP_SIZE, shape, "Group size", false);
    add_number_argument(facts, EV_FACT_ITEMS_IN, shape, "In msg nelems", false);
    add_number_argument(facts, EV_FACT_ITEMS_OUT, shape, "Out msg nelems", false);
    ev_facts_add_number(facts, EV_FACT_ITEM_BYTES, width_of(literal_argument(shape, "dtype")));
    add_number_argument(facts, EV_FACT_BYTES, shape, "bytes", false);
    if (!add_number_argument(facts, EV_FACT_COLLECTIVE_ID, shape, "Seq", false) &&
        add_number_argument(facts, EV_FACT_COLLECTIVE_ID, shape, "Comms Id", false))
        ev_facts_add_number(facts, EV_FACT_ID_IS_HASH, true);
    if (!add_number_argument(facts, EV_FACT_PEER, shape, "Dst Rank", false) &&
        !add_number_argument(facts, EV_FACT_PEER, shape, "Src Rank", false))
        add_number_argument(facts, EV_FACT_PEER, shape, "peer", false);
}
