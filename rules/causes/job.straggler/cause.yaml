cause: job.straggler
title: One rank or node is late in every step
owner: unknown
frequency: common
explanation: >-
  Ranks wait for each other in every step, so all of them run at the pace of the last. The others only look slow in their
  collectives.
proved_by:
  - signal: watch.straggler
    where: {reason: input}
    severity: warning
    title: "{{who}} {{makes}} {{steps}} {{percent}}% longer{? {{when}}?}. {{spends}} that time {?{{where}}, ?}waiting for its data loader"
  - signal: watch.straggler
    where: {reason: disk}
    severity: warning
    title: "{{who}} {{makes}} {{steps}} {{percent}}% longer{? {{when}}?}. {{spends}} that time {{where}}, waiting for a disk or file system"
  - signal: watch.straggler
    where: {reason: code}
    severity: warning
    title: "{{who}} {{makes}} {{steps}} {{percent}}% longer{? {{when}}?}. {{spends}} that time {{where}}"
  - signal: watch.straggler
    where: {reason: cores}
    severity: warning
    title: "{{who}} {{makes}} {{steps}} {{percent}}% longer{? {{when}}?}. {{spends}} that time waiting for a free core{?, and may use only {{few_cores}}?}"
  - signal: watch.straggler
    where: {reason: collector}
    severity: warning
    title: "{{who}} {{makes}} {{steps}} {{percent}}% longer{? {{when}}?}. {{spends}} that time collecting garbage"
  - signal: watch.straggler
    where: {reason: unknown}
    severity: warning
    title: "{{who}} {{makes}} {{steps}} {{percent}}% longer{? {{when}}?}. No single function stands out"
suggested_by:
  - signal: watch.straggler
    where: {reason: throttled}
    weight: 90
    severity: warning
    title: "{{who}} {{makes}} {{steps}} at least {{percent}}% longer{? {{when}}?}. The GPU {{bus}} there is slowed by {{slowed_by}}"
  - signal: watch.straggler
    where: {reason: gpu}
    weight: 75
    severity: warning
    title: "{{who}} {{makes}} {{steps}} at least {{percent}}% longer{? {{when}}?}. The time seems to go on the GPU, but a slow GPU is not proved"
    explanation: >-
      That GPU reaches the backward pass later than the others, and no function on the CPU accounts for it. It is slower, is
      shared, or is given more work, and a record cannot tell these apart.
fixes:
  - id: more-workers
    if: {where: {in_loader: true}}
    text: >-
      Give its data loader more workers, which prepare batches while the rank computes. Each needs a core and memory of its own.
    command: DataLoader(dataset, ..., num_workers={{workers|4}}, persistent_workers=True)
  - if: {where: {reason: input}}
    text: >-
      See why{? {{place}}?} is slower there than on the other nodes: larger samples in its share of the data, or a copy of the
      data on slower storage.
  - if: {where: {reason: disk}}
    text: >-
      See which mount those files are on. Copy what is read to a local disk before the job starts, and write to one. If only
      this node is slow on that mount, leave it out.
    command: ls -l /proc/{{pid}}/fd; findmnt -D
    run_on: pid_node
  - if: {where: {reason: code}}
    text: >-
      If only this rank does the work at {{place}}, such as logging, do it less often or in a thread. If all ranks do it, give
      this one no more data than the others, or leave its node out.
  - if: {where: {reason: cores, few_cores: {known: true}}}
    text: >-
      Give it as many cores as the other ranks have. Look for a taskset, numactl or cpuset in its launch; under Slurm, pass
      --cpus-per-task to srun too. This frees the running rank, as far as its cpuset allows.
    command: taskset -a -c -p 0-$(($(nproc --all) - 1)) {{pid}}
    run_on: pid_node
  - if: {where: {reason: cores}}
    text: >-
      See what else uses that node's cores, and end or move it. If it is the job itself, lower OMP_NUM_THREADS and the number of
      data loader workers, or raise the container's CPU limit.
    command: ps -eo pcpu,psr,pid,user,comm --sort=-pcpu | head
    run_on: pid_node
  - id: collect-together
    if: {where: {reason: collector}}
    text: >-
      Delete any gc.collect() in the step, and before the training loop switch automatic collection off. Then collect on all
      ranks at the same step, such as every 1,000th. Memory in reference cycles is freed only then.
    command: import gc; gc.collect(); gc.freeze(); gc.disable()
  - if: {where: {reason: throttled}}
    text: Have the node's cooling and power supplies checked, and leave it out meanwhile.
    command: nvidia-smi -q -d PERFORMANCE,TEMPERATURE,POWER -i {{bus}}
    run_on: pid_node
  - if: {where: {reason: gpu}}
    text: See whether another process uses that GPU, or its clocks are lower than the others'.
    command: nvidia-smi --query-gpu=index,clocks.sm,power.draw,temperature.gpu --format=csv; nvidia-smi pmon -c 1
    run_on: pid_node
  - if: {where: {reason: [gpu, unknown]}}
    text: >-
      Check that this rank's batches are no larger than the others'. If they are not, start the nodes in another order: if the
      same node is late again, leave it out.
  - if: {where: {scheduler: slurm, reason: [disk, cores, throttled]}}
    text: Or keep the next job off that node.
    command: sbatch --exclude={{culprit_nodes}} JOB_SCRIPT
wont_help:
  - for: [watch.straggler, hang.straggler]
    text: Tuning NCCL or the network. The other ranks' collectives are slow only because they wait.
next:
  - for: watch.straggler
    if: {where: {reason: [gpu, throttled]}}
    text: Once the job has ended, time the same matrix product on every GPU. That proves a slow card, or clears it.
    command: "{{probe}} --only gpu"
  - for: watch.straggler
    if: {where: {reason: code, on_gpu: true}}
    text: If that line only waits for the GPU, the card may be slow. Once the job has ended, this times every GPU.
    command: "{{probe}} --only gpu"
  - if: {where: {watch: {known: true}}}
    text: Run the job again with this {{watch_where}}. It times every step of every rank.
    command: "{{watch}}"
  - text: Put `ddpdoctor watch --` before the launch command on every node. It times every step of every rank.
