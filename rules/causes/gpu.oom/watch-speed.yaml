extends: gpu.oom
suggested_by:
  - signal: watch.gpu-memory-grows
    where: {live: true}
    weight: 75
    severity: warning
    title: The tensors of {{who}} grow by {{growth}}, and at that rate fill {{limit}} in about {{time_left}}
    explanation: Something keeps tensors from one step to the next. Memory that is only cached by torch is not counted.
  - signal: watch.gpu-memory-grows
    where: {live: false}
    weight: 75
    severity: warning
    title: The tensors of {{who}} grew by {{growth}}, and at that rate would have filled {{limit}} about {{time_left}} later
    explanation: Something keeps tensors from one step to the next. Memory that is only cached by torch is not counted.
fixes:
  - for: watch.gpu-memory-grows
    text: >-
      Look for a list, sum or metric that gains a tensor in every step. Keep numbers in place of tensors, which hold their whole
      graphs, and reset metrics after logging them.
    command: total_loss += loss.item()
  - for: watch.gpu-memory-grows
    if: {where: {live: true}}
    text: Meanwhile, see that a checkpoint is saved before the time is up.
next:
  - for: watch.gpu-memory-grows
    text: Print this every 100 steps. It stays level once nothing is kept.
    command: print(torch.cuda.memory_allocated() >> 20, "MiB")
