cause: job.slowdown
title: The job has become slower than it was
owner: unknown
explanation: >-
  All ranks have slowed alike. That is expected where batches or sequences grow on a schedule, or more layers begin to train.
proved_by:
  - signal: watch.slower
    where: {reason: input}
    severity: warning
    title: Steps have become {{percent}}% longer {{when}}, from {{before}} to {{step}}. The ranks wait longer for data
  - signal: watch.slower
    where: {reason: cores}
    severity: warning
    title: Steps have become {{percent}}% longer {{when}}, from {{before}} to {{step}}. The ranks wait longer for a free core
  - signal: watch.slower
    where: {reason: waiting}
    severity: warning
    title: Steps have become {{percent}}% longer {{when}}, from {{before}} to {{step}}. The collectives take longer
  - signal: watch.slower
    where: {reason: [code, unknown]}
    severity: warning
    title: Steps have become {{percent}}% longer {{when}}, from {{before}} to {{step}}
fixes:
  - if: {where: {reason: input}}
    text: See what the data loader began to read then, such as other shards or files that are no longer cached.
  - id: more-workers
    if: {where: {reason: input}}
    text: More workers can hide that. Each needs a core and memory of its own.
    command: DataLoader(dataset, ..., num_workers={{workers|4}}, persistent_workers=True)
  - if: {where: {reason: cores}}
    text: See what has been using the nodes' cores since then, and end or move it.
    command: ps -eo pcpu,lstart,pid,user,comm --sort=-pcpu | head
    run_on: all
  - if: {where: {reason: [code, unknown]}}
    text: >-
      See what the job began to do at that step. If steps lengthen gradually, look for a list, cache or metric that grows and is
      gone through in every step.
  - if: {where: {reason: unknown, on_gpu: true}}
    text: See whether heat or a power limit has lowered the GPUs' clocks.
    command: nvidia-smi -q -d PERFORMANCE,CLOCK,TEMPERATURE
    run_on: all
  - if: {where: {reason: waiting}}
    text: Ask what else has been using the network since then.
next:
  - for: watch.slower
    if: {any: [{where: {reason: waiting}}, {where: {reason: unknown, on_gpu: true}}]}
    text: Once the job has ended, measure its nodes and links.
    command: "{{probe}}"
