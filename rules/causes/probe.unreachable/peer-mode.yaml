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
  - signal: peer.leader-lost
    severity: warning
    title: "{{unmet}} lost contact with the node that led the checks"
    explanation: >-
      That node died or froze, or the network between the two failed. If it is still running, its own report says which
      nodes it lost.
  - signal: peer.lost
    severity: warning
    title: "{{culprit_nodes}} came, and then went away before the checks"
    explanation: The command ended or froze there, or the network to that node failed. The other nodes were checked.
fixes:
  - for: [peer.leader-lost, peer.lost]
    text: See whether {{culprit_nodes}} is up and reachable, and what ended the command there. Then run it again on all nodes.
  - for: peer.stray
    text: If this node is left over from an earlier job, end it. If its job is another, give that a master port of its own.
  - for: peer.stray
    text: >-
      If it does belong to the waiting job, give it that job's --rdzv-id and size and a free rank, and set DDPDOCTOR_JOB to
      one name on all nodes.
  - for: [peer.obstacle, peer.turned-away]
    text: Run the same command and release on every node, with DDPDOCTOR_SECRET the same on all, or set on none.
