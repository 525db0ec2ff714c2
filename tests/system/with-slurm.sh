#!/bin/bash
# Run a command beside a one-node SLURM, in a network namespace that has only loopback.
# Needs root, and Debian's slurm-wlm, munge and iproute2. Nothing outlives the command.
set -euo pipefail

for program in slurmctld slurmd munged mungekey ip nsenter; do
    command -v "$program" >/dev/null || { echo "$program is missing: apt install slurm-wlm munge iproute2" >&2; exit 1; }
done
[ "$(id -u)" = 0 ] || { echo "a test cluster needs root" >&2; exit 1; }

state=$(mktemp -d /tmp/spade-slurm.XXXXXX)
namespace=$(basename "$state")
chmod 755 "$state"

stop() {
    status=$?
    [ "$status" = 0 ] || tail -n 20 "$state"/*.log >&2 || true
    ip netns pids "$namespace" | xargs --no-run-if-empty kill -9 2>/dev/null || true
    ip netns delete "$namespace" || true
    rm -rf "$state"
    exit "$status"
}
trap stop EXIT
ip netns add "$namespace"

# Not `ip netns exec`, which hides the cgroups that slurmd looks for.
inside() { nsenter --net="/var/run/netns/$namespace" "$@"; }
inside ip link set lo up
# With 127.0.0.1 alone, getaddrinfo sees no configured address and resolves nothing.
inside ip address add 127.0.0.2/8 dev lo

node=$(hostname -s)
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
# Without accounting, squeue is the only record of a finished job.
MinJobAge=86400
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=$node Default=YES State=UP
CONF

# The executor's nested srun runs without SLURM_* variables.
mkdir "$state/bin" "$state/controller" "$state/spool"
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" >"$state/bin/srun"
chmod +x "$state/bin/srun"
export PATH=$state/bin:$PATH

mungekey --create --keyfile "$state/munge.key"
inside munged --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munged.pid" --log-file "$state/munged.log" --seed-file "$state/munged.seed"
inside slurmctld
inside slurmd -N "$node"
for _ in $(seq 30); do
    [ "$(inside sinfo --noheader --format %t)" = idle ] && break
    sleep 1
done

SPADE_EVAL_TEST_CLUSTER=1 inside "$@"
