# shellcheck shell=bash
# A private one-node Slurm. Its configuration, key, sockets and state are in one scratch folder, and
# it never reads the system's configuration or talks to the system's munge.
PATH=$PATH:/usr/sbin

# within SECONDS COMMAND...: repeats the command until it succeeds.
within() {
    local end=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS < end)) || { echo "timed out: ${*:2}" >&2 && return 1; }
        sleep 0.2
    done
}

# The first of two ports in a row that are free.
free_ports() {
    local port=$((20000 + RANDOM % 10000))
    while [ -n "$(ss -Htan "( sport = :$port or sport = :$((port + 1)) )")" ]; do
        port=$((port + 2))
    done
    echo $port
}

write_configuration() {
    local port host=${HOSTNAME%%.*}
    port=$(free_ports)
    cat <<END
ClusterName=evtools
SlurmctldHost=$host($NODE_ADDRESS)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket=$CLUSTER/munge.socket
StateSaveLocation=$CLUSTER/state
SlurmdSpoolDir=$CLUSTER/spool
SlurmctldPidFile=$CLUSTER/slurmctld.pid
SlurmdPidFile=$CLUSTER/slurmd.pid
PlugStackConfig=/dev/null
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=$NODE_ADDRESS CPUs=4 RealMemory=8192
PartitionName=test Nodes=ALL Default=YES State=UP
END
}

# daemon COMMAND...: runs it in the background, and remembers it for stop_cluster.
daemon() {
    "$@" >"$CLUSTER/$1.log" 2>&1 </dev/null 3>&- &
    DAEMONS="$! $DAEMONS"
}

node_is_idle() {
    [ "$(sinfo --noheader --format %t 2>/dev/null)" = idle ]
}

queue_is_empty() {
    local jobs
    jobs=$(squeue --noheader) && [ -z "$jobs" ]
}

start_cluster() {
    local program
    for program in munged slurmctld slurmd sbatch ss; do
        command -v $program >/dev/null || { echo "no $program; run: make deps test-slurm" && return 1; }
    done
    # With NoInAddrAny the daemons listen on the address of the host's name, and on no other.
    NODE_ADDRESS=$(getent ahostsv4 "$HOSTNAME" | awk 'NR == 1 { print $1 }')
    [[ $NODE_ADDRESS == 127.* ]] || { echo "$HOSTNAME must resolve to a loopback address" && return 1; }

    unset "${!SLURM_@}" "${!SBATCH_@}" "${!SQUEUE_@}" "${!SCANCEL_@}" "${!SINFO_@}"
    CLUSTER=$(mktemp -d /tmp/evtools-slurm.XXXXXX) # short, for the sockets' sake
    export CLUSTER DAEMONS='' SLURM_CONF=$CLUSTER/slurm.conf
    mkdir "$CLUSTER"/{state,spool}
    write_configuration >"$SLURM_CONF"
    mungekey --create --keyfile "$CLUSTER/munge.key"

    # --force, because munged wants a socket that every user can reach, and this one is private.
    daemon munged --foreground --force --key-file "$CLUSTER/munge.key" \
        --socket "$CLUSTER/munge.socket" --pid-file "$CLUSTER/munged.pid" \
        --seed-file "$CLUSTER/munged.seed"
    within 10 test -S "$CLUSTER/munge.socket"
    daemon slurmctld -D
    daemon slurmd -D
    within 30 node_is_idle || { tail "$CLUSTER"/*.log && return 1; }
}

stop_cluster() {
    [ -n "${CLUSTER:-}" ] || return 0
    local pid
    if scancel --partition test; then within 40 queue_is_empty || true; fi
    for pid in $DAEMONS; do
        kill "$pid" 2>/dev/null || true
        wait "$pid" || true
    done
    rm -rf "$CLUSTER"
}
