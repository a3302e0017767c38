extends: probe.unreachable
proved_by:
  - signal: peer.obstacle
    severity: warning
    title: "{{culprit_nodes}} could not take part"
    explanation: The evidence says why. That alone says nothing about the job.
  - signal: peer.turned-away
    severity: warning
    title: "The master turned away {{absent}}, whose DDPDOCTOR_SECRET differs"
    explanation: They reached the master, but could not prove that they know its secret.
  - signal: peer.stray
    severity: warning
    title: "{{culprit_nodes}} found another job waiting at {{address}}, port {{port}}"
    explanation: The master of its own job did not appear there in {{waited}} s. The other job was not disturbed.
fixes:
  - for: peer.stray
    text: If this node is left over from an earlier job, end it. If its job is another, give that a master port of its own.
  - for: peer.stray
    text: >-
      If it does belong to the waiting job, give it that job's --rdzv-id and size and a free rank, and set DDPDOCTOR_JOB to
      one name on all nodes.
  - for: [peer.obstacle, peer.turned-away]
    text: Run the same command and release on every node, with DDPDOCTOR_SECRET the same on all, or set on none.
