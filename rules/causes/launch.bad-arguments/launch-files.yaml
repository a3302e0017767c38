extends: launch.bad-arguments

proved_by:
  - signal: launch.endpoint-without-port
    if:
      any:
        - signal: job.stuck-starting
        - none: [{signal: [job.trained, watchdog.timeout]}, {signal: "*", where: {phase: running}}]
    title: The endpoint needs a port
    explanation: Without --rdzv-backend the rendezvous is static, which has no default port for an endpoint.
  - signal: launch.misspelt-flag
    if: {none: [{signal: job.trained}]}
    severity: warning
    title: torchrun has no flag {{written}}
    explanation: It refuses flags that it does not know.
  - signal: launch.flags-after-script
    if: {none: [{signal: job.stuck-starting}]}
    severity: warning
    title: "{{missed}} went to the script, not to torchrun"
    explanation: torchrun reads flags only up to the script's name.
  - signal: launch.bad-hostfile
    where: {repeated: false}
    if:
      any:
        - signal: job.stuck-starting
        - none: [{signal: [job.trained, watchdog.timeout]}, {signal: "*", where: {phase: running}}]
    title: DeepSpeed refuses the hostfile's line for {{host}}
    explanation: It wants each host once, as NAME slots=N.
  - signal: launch.bad-hostfile
    where: {repeated: true}
    if: {none: [{signal: [job.failed, job.trained]}]}
    severity: warning
    title: DeepSpeed refuses the hostfile's line for {{host}}
    explanation: It wants each host once, as NAME slots=N.
  - signal: launch.impossible-workers
    if: {signal: job.trained}
    severity: warning
    title: No node can run {{value}} workers
    explanation: The job in the log has trained, so it was started with another {{flag}}.

suggested_by:
  - signal: launch.impossible-workers
    if: {none: [{signal: job.trained}]}
    weight: 90
    title: No node can run {{value}} workers
    explanation: Each worker is a process, and a node needs at least one. Thousands of them use up its memory.
  - signal: launch.bad-hostfile
    where: {repeated: true}
    if: {signal: job.stuck-starting}
    weight: 75
    title: DeepSpeed refuses the hostfile's line for {{host}}
    explanation: It wants each host once, as NAME slots=N.
  - signal: launch.flags-after-script
    if: {signal: job.stuck-starting}
    weight: 60
    title: "{{missed}} went to the script, not to torchrun"
    explanation: torchrun reads flags only up to the script's name.

fixes:
  - for: launch.endpoint-without-port
    text: Add the port on every node.
    command: "{?{{corrected}}?}"
    run_on: corrected_nodes
  - for: launch.impossible-workers
    text: Set {{flag}} so that each GPU gets one worker. Without GPUs, give a number up to that of the cores.
    command: "{?{{corrected}}?}"
    run_on: corrected_nodes
  - for: launch.misspelt-flag
    text: Write {{meant}} in its place.
  - for: launch.flags-after-script
    text: Move {{missed}} in front of {{script|the script}}.
  - for: launch.bad-hostfile
    text: Give the hostfile one line for each host, with its number of GPUs.
    command: "{{host}} slots=N"
