extends: launch.rendezvous-config
suggested_by:
  - signal: peer.host-unaware
    weight: 90
    title: torchrun on {{culprit_nodes}} would not know that it is the rendezvous host
    explanation: >-
      torchrun opens the store only if the endpoint matches its host name, or an address that this name resolves to.
      Neither holds here, so every node would wait for a store that none opens.
  - signal: peer.absent
    where: {other_id: {known: true}}
    weight: 60
    title: "The job lacks {{absent}}, and {{other_id}} called with another --rdzv-id"
    explanation: >-
      torchrun joins only nodes whose ids are equal. If the caller is not another job's, its id is wrong, as when each node
      draws its own from $RANDOM.
fixes:
  - for: peer.absent
    text: Give every node of the job the same --rdzv-id.
  - for: peer.host-unaware
    text: On this node alone, add `is_host=1` to torchrun's `--rdzv-conf`.
    command: torchrun --rdzv_conf=is_host=1 ...
    run_on: culprits
