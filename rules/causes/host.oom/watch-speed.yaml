extends: host.oom
suggested_by:
  - signal: watch.memory-grows
    where: {live: true}
    weight: 75
    severity: warning
    title: Memory on {{who}} grows by {{growth}}, and at that rate reaches {{limit}} in about {{time_left}}
    explanation: The kernel will then kill a process. A cache that is still filling looks the same until it is full.
  - signal: watch.memory-grows
    where: {live: false}
    weight: 75
    severity: warning
    title: Memory on {{who}} grew by {{growth}}, and at that rate would have reached {{limit}} about {{time_left}} later
    explanation: A longer run would be killed. A cache that is still filling looks the same until it is full.
fixes:
  - for: watch.memory-grows
    if: {where: {in_loader: true}}
    text: >-
      Workers copy the data set's Python lists and dicts bit by bit as they read them. Keep its index in a NumPy or Arrow array,
      and bound any cache. Without persistent_workers, each epoch starts afresh.
  - for: watch.memory-grows
    text: >-
      Look for a list or dict that gains something in every step, such as losses, outputs or batches. Keep numbers in place of
      tensors, which hold their whole graphs.
    command: losses.append(loss.item())
  - for: watch.memory-grows
    if: {where: {live: true}}
    text: Meanwhile, see that a checkpoint is saved before the time is up.
next:
  - for: watch.memory-grows
    text: While the job runs, see a few minutes apart whether its processes go on growing.
    command: ps -eo rss,pid,ppid,comm --sort=-rss | head
