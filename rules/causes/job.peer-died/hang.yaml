extends: job.peer-died
suggested_by:
  - signal: hang.rank-gone
    where: {launcher_lives: true}
    if: {none: [{signal: [hang.stopped, hang.link-cut]}]}
    weight: 90
    title: "{{waiting}}; {{exited}}"
    explanation: >-
      A launcher ends a job only when it sees one of its own workers fail. One that returns early or calls `sys.exit(0)`
      counts as done, and the others wait for it until their timeout.
  - signal: hang.rank-gone
    where: {starting: false}
    if: {none: [{signal: [hang.stopped, hang.link-cut]}]}
    weight: 75
    title: "{{waiting}}; {{exited}}"
    explanation: >-
      Nothing has ended the other ranks, which wait until their timeout. Why the process went cannot be seen from
      outside: its log says, or the kernel's log on its node.
  - signal: hang.rank-exited
    severity: warning
    weight: 75
    title: "The job runs on, but {{exited}}"
    explanation: >-
      That does no harm if the others are only finishing, as when rank 0 saves the model. Otherwise they fail or hang in
      their next collective.
  - signal: dumps.silent-rank
    weight: 60
    title: The job seems to have lost {{who}}, which left no dump
    explanation: >-
      The other ranks wrote their flight recorders, and a killed process writes none. Dumps stay on each node's own
      disk, so first make sure that all were collected.
  - signal: hang.ras-silent
    if: {none: [{signal: [hang.stopped, hang.link-cut, hang.rank-gone, hang.rank-elsewhere]}]}
    weight: 60
    title: "NCCL has lost contact with {{who|a process}}"
  - signal: hang.link-cut
    where: {out_of_reach: true}
    if: {none: [{signal: hang.stopped}]}
    weight: 45
    title: "{{culprit_nodes}} may have gone down"
fixes:
  - for: [dumps.silent-rank]
    text: Read the end of the log of {{who}}, and its node's kernel log, for why it went away.
    command: dmesg -T | tail -n 50
    run_on: culprits
    needs_root: true
  - for: [hang.rank-exited]
    text: Read the last lines that {{who}} logged. If its work was not done, end the job, which cannot go on.
  - for: [hang.rank-gone, hang.ras-silent]
    text: >-
      This run cannot go on: end it, and read the last lines that {{who|that process}} logged. A rank that has to give
      up should exit with a status other than 0, so that the launcher ends the rest.
next:
  - for: [hang.rank-exited]
    text: Look again, to see whether the other ranks have ended or wait.
    command: "{{hang}}"
  - for: [hang.*]
    text: See whether that node restarted, or its kernel killed a process.
    command: uptime; sudo dmesg -T | tail -n 50
  - for: [dumps.silent-rank]
    text: Look for the dump on the node of {{who}}, and explain all dumps together with all logs.{? If there is none, run the job again as `{{watch}}`.?}
