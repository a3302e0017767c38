cause: probe.unreachable
title: ddpdoctor could not run on {{culprit_nodes}}
owner: unknown
explanation: >-
  Its agent did not start there, or was lost, so those nodes are unchecked. That alone says nothing about the job.
proved_by:
  - signal: probe.unreachable
    where: {lost: false}
    severity: warning
  - signal: probe.unreachable
    where: {lost: true}
    severity: warning
    title: "{{culprit_nodes}} answered at first, and then ddpdoctor lost contact"
    explanation: >-
      A node that goes silent has lost its network, or is frozen or down. One whose connection ends has had its agent or
      its login killed. Either would end a job too.
fixes:
  - if: {where: {why: {contains: was damaged}}}
    text: Make sure that nothing else writes to the agent's output, such as a wrapper or a background job of the login shell.
  - if: {where: {via: ssh, lost: true}}
    text: See whether the node is up, and whether it has restarted, lost a link or run out of memory.
    command: ssh {{first}} 'uptime; dmesg -T | tail -20'
  - if: {where: {via: slurm, lost: true}}
    text: See whether Slurm still reaches the node.
    command: scontrol show node {{first}}
  - if: {where: {via: kubernetes, scheduler: kubernetes, lost: true}}
    text: See whether the pod was evicted or restarted, and whether its machine is ready.
    command: kubectl describe pod {{first}}
  - if: {where: {lost: true}}
    text: Run this command again. If the same node is lost again, leave it out of the job.
  - if: {where: {why: {contains: [no Python found, older than 3.8, Unknown option]}}}
    text: Name the job's Python, 3.8 or newer, with --python PATH.
  - if: {where: {via: ssh, why: {contains: Host key verification failed}}}
    text: Log in once by hand and check the host key. ddpdoctor accepts no key for you.
    command: ssh {{first}} true
  - if: {where: {via: ssh, why: {contains: Permission denied}}}
    text: Make the login work without a prompt, with a key or with ssh-agent.
    command: ssh-copy-id {{first}}
  - if: {where: {via: ssh, why: {contains: [no answer in, not responding]}, lost: false}}
    text: If logins there are only slow, allow more time with --timeout SECONDS.
  - if:
      where: {via: ssh, lost: false}
      none: [{where: {why: {contains: [no Python found, older than 3.8, Host key verification, Permission denied]}}}]
    text: >-
      Check that this login works. Where ssh is not allowed, run the same ddpdoctor command on every node with
      --launcher peer.
    command: ssh -o BatchMode=yes {{first}} python3 --version
  - if: {where: {via: {not: ssh}, lost: false}}
    text: Fix what the quoted message reports, and run the command again.
