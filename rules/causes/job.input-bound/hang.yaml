extends: job.input-bound
suggested_by:
  - signal: hang.input-bound
    weight: 75
    severity: warning
    title: "The ranks wait for data for about {{percent}}% of the time{?. Loading spends its time {{where}}?}"
next:
  - text: Put `ddpdoctor watch --` before the launch command on every node. It times every step of every rank.
