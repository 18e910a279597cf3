#!/usr/bin/env bash
# Start a one-node SLURM on loopback, for tests/workflow/test_slurm.py; `start-slurm.sh stop` ends it.
# Run it as root on a disposable machine with Debian's slurmctld, slurmd, slurm-client and munge.
set -euo pipefail
conf=/etc/slurm/slurm.conf  # the default place, since SLURM_CONF does not reach the jobs
state=/var/tmp/calfold-slurm

if [ -e "$conf" ] && ! grep -q '^ClusterName=calfold-test$' "$conf"; then
  echo "$conf belongs to another cluster, so it is left alone." >&2
  exit 1
fi
for daemon in slurmd slurmctld munged; do
  if pid=$(cat "$state/$daemon.pid" 2>/dev/null) && grep -qx "$daemon" "/proc/$pid/comm" 2>/dev/null; then
    kill "$pid"
    timeout 20 tail --pid="$pid" -s 0.2 -f /dev/null || true
  fi
done
rm -rf "$state" "$conf"
[ "${1:-}" = stop ] && exit

mkdir -p "$state"/{ctld,spool}
head -c 1024 /dev/urandom | install -m 400 /dev/stdin "$state/munge.key"
munged --force --key-file "$state/munge.key" --socket "$state/munge.socket" --pid-file "$state/munged.pid" \
  --log-file "$state/munged.log" --seed-file "$state/munge.seed"
cat > "$conf" <<CONF
ClusterName=calfold-test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$state/munge.socket
SlurmUser=root
StateSaveLocation=$state/ctld
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=test Nodes=localhost Default=YES State=UP
CONF
slurmctld
slurmd -N localhost
timeout 60 bash -c 'until sinfo -h -o %T | grep -qx idle; do sleep 0.5; done'
