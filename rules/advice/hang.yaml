advice:
  - for: hang.no-job
    text: >-
      If it has ended, give its log to `ddpdoctor explain`; if it runs in a container, enter that with --exec-prefix.
  - for: hang.other-user
    text: Run this as that user, or as root.
  - for: hang.no-workers
    text: Run this again in a moment.
  - for: hang.all-exited
    text: The end of the job's log says whether it finished or failed. `ddpdoctor explain LOG` names the cause of a failure.
  - for: hang.lost-rank
    text: Run this again in a moment, to see whether the rest have ended or wait.
  - for: hang.restarted
    text: Give the job's log to `ddpdoctor explain` for the reason.
  - for: hang.no-numbers
    text: >-
      That takes the right to trace, as py-spy does, and torch 2.0 or newer.{? A job that is started as `{{watch}}`
      reports its ranks itself.?}
  - for: hang.undecided
    if: {where: {all_seen: true}}
    text: Use --watch SECONDS to look for longer than a step takes.
  - for: hang.not-seen
    text: Name all of the job's nodes with --all-nodes and --hosts or --job.
  - for: hang.no-stacks
    if: {where: {obstacle: no-py-spy}}
    text: >-
      Install it with `pip install py-spy`, in the job's environment or on the PATH there, or name any copy with
      --env DDPDOCTOR_PY_SPY=PATH. The job needs no restart.{? One that is started as `{{watch}}` needs no py-spy.?}
  - for: hang.no-stacks
    if: {where: {obstacle: no-ptrace}}
    text: >-
      Run this as root, or allow it with `sudo sysctl kernel.yama.ptrace_scope=0`. A container needs the SYS_PTRACE
      capability.{? A job that is started as `{{watch}}` needs none of that.?}
  - for: hang.no-stacks
    if: {where: {obstacle: failed}}
    text: A newer py-spy may know this Python.
  - for: hang.loading
    if: {where: {on_gpu: true}}
    text: That costs nothing while the GPU still has work, which only `ddpdoctor watch` can see.
  - for: hang.speed-open
    text: If it is slow, start it under `ddpdoctor watch`, which times every step.
