cause: job.input-bound
title: All ranks spend much of each step waiting for data
owner: code
frequency: common
explanation: The data loaders deliver batches more slowly than the model uses them, on every node alike.
proved_by:
  - signal: watch.input-bound
    where: {reason: disk}
    severity: warning
    title: "{{who}} waits for data for {{percent}}% of each step{? {{when}}?}. Loading waits for a disk or file system {{where}}"
  - signal: watch.input-bound
    where: {reason: input}
    severity: warning
    title: "{{who}} waits for data for {{percent}}% of each step{? {{when}}?}{?. Loading spends its time {{where}}?}"
fixes:
  - id: more-workers
    text: >-
      Give the data loader more workers, which prepare batches while the rank computes. Each needs a core and memory of its own.
    command: DataLoader(dataset, ..., num_workers={{workers|4}}, persistent_workers=True)
  - if: {where: {reason: disk}}
    text: Copy the data to each node's own disk before the job starts, and keep many small files together in a few large ones.
  - if: {where: {reason: input}}
    text: Or do the work{? at {{place}}?} once before training, and save its results.
  - if: {where: {scheduler: slurm}}
    text: Ask Slurm for a core for each worker of each rank, with --cpus-per-task, and pass that to srun too.
wont_help:
  - for: [watch.input-bound, hang.input-bound]
    text: Faster GPUs or a faster network.
