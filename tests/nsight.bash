# shellcheck shell=bash
# Small exports of Nsight Systems, for the suites of its readers and of evnsys.

# thread PID TID: a global id.
thread() {
    echo $(((1 << 48) + ($1 << 24) + $2))
}

# nsys_export FILE: process 50 copies, launches a kernel and waits, inside a range. SQL on standard
# input adds to that; K_ stands for the start of CUPTI's table names.
nsys_export() {
    local p t work='start, end, deviceId, contextId, streamId, correlationId, globalPid'
    p=$(thread 50 0) t=$(thread 50 51)
    need_part sqlite
    cat - /dev/fd/3 3<&0 <<END | sed 's/\bK_/CUPTI_ACTIVITY_KIND_/g' | sqlite3 -bail "$1" >/dev/null
PRAGMA synchronous = OFF;
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);
INSERT INTO StringIds VALUES (1, 'scale'), (2, 'cudaLaunchKernel_v7000'), (3, 'cudaMemcpyAsync_v3020'),
    (4, 'cudaStreamSynchronize_v3020');
CREATE TABLE K_KERNEL (futureColumn, $work, demangledName);
INSERT INTO K_KERNEL VALUES (9, 4000, 6500, 1, 1, 7, 2, $p, 1);
CREATE TABLE K_MEMCPY ($work, bytes, copyKind, srcKind, dstKind);
INSERT INTO K_MEMCPY VALUES (2000, 3000, 1, 1, 7, 1, $p, 65536, 1, 0, 2);
CREATE TABLE K_RUNTIME (start, end, eventClass, globalTid, correlationId, nameId);
INSERT INTO K_RUNTIME VALUES (3125, 3375, 0, $t, 2, 2), (1100, 1400, 0, $t, 1, 3), (3500, 7000, 0, $t, 3, 4);
CREATE TABLE NVTX_EVENTS (start, end, eventType, text, textId, globalTid, domainId);
INSERT INTO NVTX_EVENTS VALUES (1000, 9000, 59, 'step', NULL, $t, 0);
END
}
