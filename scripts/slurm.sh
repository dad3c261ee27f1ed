#!/bin/bash
# Tests `sweep --slurm` on a private single-node Slurm on loopback, with a requeued and a cancelled trial,
# a stopped command, and more trials than an array may hold.
#
#   scripts/slurm.sh FOVEATE
#
# It needs root, and Debian's slurm-wlm and munge. All it starts and writes goes when it ends.
set -euo pipefail
foveate=$(realpath "$1")
root=$(mktemp -d)
chmod 755 "$root"
cleanup() {
    # shellcheck disable=SC2046
    kill $(jobs -p) 2>/dev/null || true
    wait
    rm -rf "$root"
}
trap cleanup EXIT

await() {
    for _ in $(seq 1200); do
        if "$@"; then return; fi
        sleep 0.1
    done
    echo "timed out on: $*" >&2
    tail "$root"/*.log >&2
    exit 1
}

export SLURM_CONF=$root/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=foveate
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$root/munge.socket,cred_expire=10
StateSaveLocation=$root/state
SlurmdSpoolDir=$root/spool
SlurmctldPidFile=$root/slurmctld.pid
SlurmdPidFile=$root/slurmd.pid
MaxArraySize=3
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=node Default=YES State=UP
END
mkdir "$root/state" "$root/spool"
mungekey --create --keyfile "$root/munge.key"
munged --foreground --key-file "$root/munge.key" --socket "$root/munge.socket" \
    --pid-file "$root/munged.pid" --seed-file "$root/munged.seed" 2>"$root/munged.log" &
await test -S "$root/munge.socket"
slurmctld -D >"$root/slurmctld.log" 2>&1 &
slurmd -D -N node >"$root/slurmd.log" 2>&1 &
is_idle() { sinfo --noheader --format=%T 2>/dev/null | grep -qx idle; }
await is_idle

sweep() {
    local small=(--set={model.{patch,gaze,glimpse,hidden}_units=16,train.batch=4,train.episodes=30000,eval.every=2500})
    exec "$foveate" sweep track --device cpu --seeds "${seeds:-3}" "${small[@]}" --out "$@"
}
out="$root/扫描 it's \$HOME %j"
sweep "$out" --slurm 2>"$root/sweep.log" &
first=$!
await test -f "$out/base/seed-0/checkpoint/last.ckpt" -a -f "$out/base/seed-1/checkpoint/last.ckpt"
job=$(squeue --noheader --format=%F | head -1)
scontrol requeue "${job}_0"
scancel "${job}_1"
if wait $first; then
    echo "the sweep did not report its cancelled trial" >&2
    exit 1
fi
grep "seed-1: .*stopped and saved" "$root/sweep.log"
grep "stopped and saved" "$out/base/seed-0/log.txt"
test -f "$out/base/seed-0/result.json" -a -f "$out/base/seed-2/result.json"

# Four trials are left. The second command must wait for the first one's array, and submit only the rest.
seeds=6
sweep "$out" --slurm 2>"$root/stopped.log" &
stopped=$!
await grep -q "waiting for Slurm job" "$root/stopped.log"
kill $stopped
wait $stopped || grep "goes on" "$root/stopped.log"
(sweep "$out" --slurm)
tasks=$(scontrol --oneliner show job | grep -c ArrayTaskId)
if [ "$tasks" != 7 ]; then
    echo "Slurm was given $tasks tasks, and 7 were needed" >&2
    exit 1
fi

(sweep "$root/local" >/dev/null 2>&1)
for seed in $(seq 0 5); do
    cmp "$out/base/seed-$seed/metrics.jsonl" "$root/local/base/seed-$seed/metrics.jsonl"
done
echo "slurm: no trial was submitted twice, and each equals an unbroken local run"
