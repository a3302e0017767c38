extends: net.link-failure
proved_by:
  - signal: probe.cut-off
    where: {at: at}
    title: "{{culprit_nodes}} lost the network in the middle of the probe"
    explanation: >-
      The network worked when the probe began, and the launcher's own connection still does. A link went down, or a route
      or a filter has just changed. A job would hang.
  - signal: probe.cut-off
    where: {at: between}
    title: The network between {{culprit_nodes}} failed in the middle of the probe
    explanation: >-
      It worked when the probe began, and the launcher's own connections still do. The fault may be at either end, or in
      a switch between them. A job would hang.
fixes:
  - for: probe.cut-off
    text: Look at the link and the kernel's last words on it, and then at the cable and the switch's port.
    command: ip -s link show{? dev {{interface}}?}; dmesg -T | grep -i link | tail
    run_on: culprits
    needs_root: true
next:
  - for: probe.cut-off
    text: If the link is up, probe again. A route or a filter that has stayed is then named.
    command: "{{probe_again}}"
