extends: net.rdma-config
suggested_by:
  - signal: watch.over-sockets
    weight: 90
    severity: warning
    title: NCCL sends its data over TCP sockets, at {{rate}}, although {{who}} have RDMA
    explanation: NCCL falls back to sockets without a warning when it cannot use an adapter. RDMA is usually several times faster.
fixes:
  - for: watch.over-sockets
    if: {where: {setting: {known: true}}}
    text: Remove {{setting}} from the job's launch, unless it works around a fault of the fabric.
    command: unset {{setting}}
    run_on: all
  - for: watch.over-sockets
    if: {where: {setting: {known: false}}}
    text: >-
      NCCL needs libibverbs and /dev/infiniband inside the job's container, an NCCL_IB_HCA that matches {{adapters}}, and on EFA
      its plugin. Run this in the job's environment to see what is missing.
    command: ls /dev/infiniband; ldconfig -p | grep libibverbs; env | grep -E '^NCCL_(IB|NET)'
next:
  - for: watch.over-sockets
    text: Once the job has ended, probe its nodes. That tries NCCL on the adapters, and says what keeps it off them.
    command: "{{probe}}"
