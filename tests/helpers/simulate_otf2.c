/* simulate_otf2 FOLDER [ROUNDS]
 *
 * Writes FOLDER/traces.otf2, a simulated job of three ranks whose clock ticks twice a nanosecond.
 * Locations are numbered against the order of the ranks. Exits 77 if built without OTF2 3. */
#include <stdlib.h>

#ifdef HAVE_OTF2
#include <otf2/otf2.h>
#endif

#if defined(HAVE_OTF2) && OTF2_VERSION_MAJOR >= 3
#define TICK(us) (5000 + 2000 * (uint64_t)(us))

enum {
    RANKS = 3,
    WORLD = 0,
    PAIR = 1, /* ranks 2 and 0, in that order */
};

enum text {
    MAIN, /* up to WAITALL, these number the regions too */
    ALLREDUCE,
    BCAST,
    ISEND,
    WAITALL,
    WORLD_NAME,
    NODE,
    EMPTY,
    TEXT_COUNT
};

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool is_final)
{
    (void)context, (void)type, (void)location, (void)caller, (void)is_final;
    return OTF2_FLUSH;
}

/* Rank 2 is the last to reach each MPI_Allreduce, by 10 us a rank. */
static void write_round(OTF2_EvtWriter *out, uint32_t rank, uint64_t us)
{
    OTF2_EvtWriter_Enter(out, NULL, TICK(us + UINT64_C(10) * rank), ALLREDUCE);
    OTF2_EvtWriter_MpiCollectiveEnd(out, NULL, TICK(us + 25), OTF2_COLLECTIVE_OP_ALLREDUCE, WORLD,
                                    OTF2_UNDEFINED_UINT32, 24, 24);
    OTF2_EvtWriter_Leave(out, NULL, TICK(us + 25), ALLREDUCE);
}

static void write_pair(OTF2_EvtWriter *out, uint32_t rank)
{
    OTF2_EvtWriter_Enter(out, NULL, TICK(1), BCAST);
    OTF2_EvtWriter_MpiCollectiveEnd(out, NULL, TICK(2), OTF2_COLLECTIVE_OP_BCAST, PAIR, 0,
                                    rank == 2 ? 128 : 0, 64);
    OTF2_EvtWriter_Leave(out, NULL, TICK(2), BCAST);
    for (uint32_t tag = 1; rank == 2 && tag <= 2; tag++) {
        OTF2_EvtWriter_Enter(out, NULL, TICK(2 + tag), ISEND);
        OTF2_EvtWriter_MpiIsend(out, NULL, TICK(2 + tag), 1, PAIR, tag, UINT64_C(100) * tag, tag);
        OTF2_EvtWriter_Leave(out, NULL, TICK(3 + tag), ISEND);
    }
    if (rank == 0) {
        OTF2_EvtWriter_Enter(out, NULL, TICK(3), WAITALL);
        OTF2_EvtWriter_MpiIrecv(out, NULL, TICK(6), 0, PAIR, 1, 100, 1);
        OTF2_EvtWriter_MpiIrecv(out, NULL, TICK(6), 0, PAIR, 2, 200, 2);
        OTF2_EvtWriter_Leave(out, NULL, TICK(7), WAITALL);
    }
}

/* Returns the number of records. */
static uint64_t write_rank(OTF2_Archive *archive, uint32_t rank, uint64_t rounds)
{
    OTF2_EvtWriter *out = OTF2_Archive_GetEvtWriter(archive, RANKS - 1 - rank);
    uint64_t count;

    OTF2_EvtWriter_Enter(out, NULL, TICK(0), MAIN);
    if (rank != 1)
        write_pair(out, rank);
    for (uint64_t round = 1; round <= rounds; round++)
        write_round(out, rank, 100 * round);
    OTF2_EvtWriter_Leave(out, NULL, TICK(100 * rounds + 100), MAIN);
    OTF2_EvtWriter_GetNumberOfEvents(out, &count);
    OTF2_Archive_CloseEvtWriter(archive, out);
    return count;
}

static void write_comm(OTF2_GlobalDefWriter *out, uint32_t id, enum text name, uint32_t size,
                       const uint64_t *ranks)
{
    OTF2_GlobalDefWriter_WriteGroup(out, id + 1, EMPTY, OTF2_GROUP_TYPE_COMM_GROUP,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, size, ranks);
    OTF2_GlobalDefWriter_WriteComm(out, id, name, id + 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

static void write_definitions(OTF2_GlobalDefWriter *out, const uint64_t *counts)
{
    static const char *const texts[] = {"main",        "MPI_Allreduce",  "MPI_Bcast", "MPI_Isend",
                                        "MPI_Waitall", "MPI_COMM_WORLD", "node1",     ""};

    OTF2_GlobalDefWriter_WriteClockProperties(out, 2000000000, TICK(0), 0,
                                              UINT64_C(1700000000000000000));
    for (uint32_t i = 0; i < TEXT_COUNT; i++)
        OTF2_GlobalDefWriter_WriteString(out, i, texts[i]);
    for (uint32_t i = MAIN; i <= WAITALL; i++)
        OTF2_GlobalDefWriter_WriteRegion(out, i, i, i, EMPTY, OTF2_REGION_ROLE_FUNCTION,
                                         i == MAIN ? OTF2_PARADIGM_COMPILER : OTF2_PARADIGM_MPI,
                                         OTF2_REGION_FLAG_NONE, EMPTY, 0, 0);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(out, 0, NODE, EMPTY, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t i = 0; i < RANKS; i++) {
        OTF2_GlobalDefWriter_WriteLocationGroup(out, i, EMPTY, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(out, i, EMPTY, OTF2_LOCATION_TYPE_CPU_THREAD,
                                           counts[RANKS - 1 - i], i);
    }
    OTF2_GlobalDefWriter_WriteGroup(out, 0, EMPTY, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, RANKS,
                                    (const uint64_t[]){2, 1, 0});
    write_comm(out, WORLD, WORLD_NAME, RANKS, (const uint64_t[]){0, 1, 2});
    write_comm(out, PAIR, EMPTY, 2, (const uint64_t[]){2, 0});
}

int main(int argc, char **argv)
{
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    uint64_t counts[RANKS];

    if (argc < 2)
        return 2;
    OTF2_Archive *archive = OTF2_Archive_Open(
        argv[1], "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
        OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    for (uint32_t rank = 0; rank < RANKS; rank++)
        counts[rank] = write_rank(archive, rank, argc > 2 ? strtoull(argv[2], NULL, 10) : 2);
    OTF2_Archive_CloseEvtFiles(archive);
    write_definitions(OTF2_Archive_GetGlobalDefWriter(archive), counts);
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
#else
int main(void)
{
    return 77;
}
#endif
