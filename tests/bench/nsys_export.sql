-- A simulated export of Nsight Systems, with the columns of its 2025 releases. Set @kernels first.
-- Every 10 us a call launches a kernel of 2 us; there are also ranges, copies and waits.
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (
    start, end, deviceId, contextId, greenContextId, streamId, correlationId, globalPid,
    demangledName, shortName, mangledName, launchType, cacheConfig, registersPerThread,
    gridX, gridY, gridZ, blockX, blockY, blockZ, staticSharedMemory, dynamicSharedMemory,
    localMemoryPerThread, localMemoryTotal, gridId, sharedMemoryExecuted, graphNodeId,
    sharedMemoryLimitConfig);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (
    start, end, deviceId, contextId, greenContextId, streamId, correlationId, globalPid, bytes,
    copyKind, deprecatedSrcId, srcKind, dstKind, srcDeviceId, srcContextId, dstDeviceId,
    dstContextId, migrationCause, graphNodeId, virtualAddress, copyCount);
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (
    start, end, deviceId, contextId, greenContextId, streamId, correlationId, globalPid,
    deprecatedSyncType, syncType, eventId, eventSyncId);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (
    start, end, eventClass, globalTid, correlationId, nameId, returnValue, callchainId);
CREATE TABLE NVTX_EVENTS (
    start, end, eventType, rangeId, category, color, text, globalTid, endGlobalTid, textId,
    domainId, uint64Value, int64Value, doubleValue, uint32Value, int32Value, floatValue,
    jsonTextId, jsonText, binaryData);

CREATE TEMP TABLE ids AS SELECT (1 << 48) + (4242 << 24) AS pid, (1 << 48) + (4242 << 24) + 4242 AS tid;

INSERT INTO StringIds VALUES
    (1, 'cudaLaunchKernel_v7000'), (2, 'cudaMemcpyAsync_v3020'), (3, 'cudaStreamSynchronize_v3020');
INSERT INTO StringIds
    SELECT 100 + value, printf('void simulated::kernel_%d<float, (int)128>(%s)', value,
                               printf('%.*c', 100 + value, 'T'))
    FROM generate_series(0, 199);

INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL
    SELECT value * 10000 + 3000, value * 10000 + 5000, 0, 1, NULL, 7, 3 * value, pid,
           100 + value * 7 % 200, 100, 100, 1, 1, 32 + value % 64, 1 + value % 2048, 1, 1, 256, 1, 1,
           0, 1024 * (value % 48), 0, 62914560, value, 65536, NULL, 0
    FROM ids, generate_series(1, @kernels);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY
    SELECT value * 10000 + 6000, value * 10000 + 7000, 0, 1, NULL, 7, 3 * value + 1, pid,
           4096 + value % 4096, 2, NULL, 2, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1
    FROM ids, generate_series(20, @kernels - 1, 20);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION
    SELECT value * 10000 + 5600, value * 10000 + 7100, 0, 1, NULL, 7, 3 * value + 2, pid, NULL, 3,
           4294967295, 4294967295
    FROM ids, generate_series(20, @kernels - 1, 20);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME
    SELECT k.value * 10000 + 500 + 2500 * c.value, k.value * 10000 + 2500 + 2500 * c.value, 0, tid,
           3 * k.value + c.value, 1 + c.value, 0, NULL
    FROM ids CROSS JOIN generate_series(1, @kernels) k CROSS JOIN generate_series(0, 2) c
    WHERE c.value = 0 OR (k.value % 20 = 0 AND k.value < @kernels);
INSERT INTO NVTX_EVENTS (start, end, eventType, text, globalTid, domainId)
    SELECT value * 10000, value * 10000 + 39000, 59,
           printf('layer_%d, op_id = %d', value % 97, value), tid, 0
    FROM ids, generate_series(1, @kernels, 4);
