extends: probe.unreachable
fixes:
  - if: {where: {via: slurm, lost: false, why: {contains: [Task launch, Node failure]}}}
    text: Slurm cannot start tasks there, so the job's own srun would fail too. Tell the administrators what this shows.
    command: scontrol show node {{first}}
  - if: {where: {via: slurm, why: {contains: started no task}}}
    text: If the queue or the node's prolog is only slow, allow more time with --timeout SECONDS.
  - if: {where: {via: kubernetes, why: {contains: pods/exec}}}
    text: Ask for this rule in your Role, or run ddpdoctor as the pods' own command, in peer mode.
    command: '- {apiGroups: [""], resources: [pods/exec], verbs: [get, create]}'
