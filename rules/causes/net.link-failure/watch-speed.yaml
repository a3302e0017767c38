extends: net.link-failure
suggested_by:
  - signal: watch.slow-link
    weight: 90
    severity: warning
    title: "{{who}} is slow. It carries {{rate}}, and the ranks wait for it for {{percent}}% of each step"
    explanation: >-
      Even the last rank to reach a collective waits for long, while the data that was sent there is still on its way. The link
      came up at a low speed, is limited or shared, loses packets, or is the wrong one.
fixes:
  - for: watch.slow-link
    text: >-
      Look for a low speed, errors and drops, or a limit by tc on the interface that the job uses. Have its cable and switch
      port checked, and leave the node out meanwhile.
    command: grep . /sys/class/net/*/speed 2>/dev/null; ip -s link; tc qdisc
    run_on: culprits
  - for: watch.slow-link
    text: If the nodes share a faster network, name its interface on every node.
    command: export NCCL_SOCKET_IFNAME=INTERFACE GLOO_SOCKET_IFNAME=INTERFACE
next:
  - for: watch.slow-link
    text: Once the job has ended, measure the links.
    command: "{{probe}}"
