cause: job.imbalance
title: Another rank is late in each step
owner: code
frequency: common
explanation: >-
  Each step lasts as long as its slowest rank needs, and that is another one each time, so no node is at fault. The more ranks
  a job has, the more often one of them is slow.
proved_by:
  - signal: watch.imbalance
    where: {reason: collector}
    severity: warning
    title: Garbage collection makes the steps {{percent}}% longer, since it stops another rank each time
    explanation: >-
      Python's collector stops a process while it looks through all of its objects. Each rank collects at a moment of its own,
      and all the others wait for it.
  - signal: watch.imbalance
    where: {reason: input}
    severity: warning
    title: Uneven data loading makes the steps {{percent}}% longer, since another rank waits for its batch each time
  - signal: watch.imbalance
    where: {reason: batches}
    severity: warning
    title: Uneven work makes the steps {{percent}}% longer, since another rank is late each time
fixes:
  - id: collect-together
    if: {where: {reason: collector}}
    text: >-
      Before the training loop, switch automatic collection off. Then call gc.collect() on all ranks at the same step, such as
      every 1,000th. Memory in reference cycles is freed only then.
    command: import gc; gc.collect(); gc.freeze(); gc.disable()
  - id: more-workers
    if: {where: {reason: input}}
    text: Use more workers, so that others cover for one with a slow sample. Each needs a core and memory of its own.
    command: DataLoader(dataset, ..., num_workers={{workers|4}}, persistent_workers=True)
  - id: even-work
    if: {where: {reason: batches}}
    text: >-
      Give all ranks about the same work in each step. Where samples differ in length, sort them into buckets and fill a step's
      batches from one bucket, or pack them to one length.
  - if: {where: {reason: batches}}
    text: Or accumulate gradients over more batches under no_sync, which evens their times out.
wont_help:
  - for: watch.imbalance
    text: Leaving a node out. Every rank takes its turn at being late.
