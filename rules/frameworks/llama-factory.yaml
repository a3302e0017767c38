framework: llama-factory
name: LLaMA-Factory
reference: https://github.com/hiyouga/LLaMA-Factory/tree/main/src/llamafactory
built_on: [transformers]
wraps: [trl, vllm]
recognised_by:
  paths: [/llamafactory/, /llmtuner/, LLaMA-Factory/, LlamaFactory/]
  signals: [llama-factory.*]
  commands: [llamafactory-cli train, lmf train]

calls:
  - frames: ["llamafactory/data/loader.py:get_dataset", "llmtuner/data/loader.py:get_dataset"]
    call: get_dataset
    activity: data
    doing: tokenizing the data

signals:
  - name: llama-factory.logged
    about: LLaMA-Factory wrote to the log
    contains: ["] llamafactory.", "- llamafactory.", "- llmtuner.", Converting format of dataset]
    fires_on:
      - "[INFO|2025-01-01 10:00:00] llamafactory.data.loader:143 >> Loading dataset demo.json..."
      - "01/01/2025 10:00:00 - INFO - llamafactory.data.loader - Loading dataset demo.json..."
      - "01/01/2024 10:00:00 - INFO - llmtuner.data.loader - Loading dataset demo.json..."
      - "Converting format of dataset (num_proc=16): 100%"
    silent_on: ["llamafactory 0.9.3"]

  - name: llama-factory.reads-rank
    about: this LLaMA-Factory is older than 0.9.1, by the form of its log, and takes its node's rank from RANK
    contains: ["- llamafactory.cli - Initializing distributed"]
    fires_on: ["09/01/2024 10:00:00 - INFO - llamafactory.cli - Initializing distributed tasks at: 10.0.0.1:29500"]
    silent_on: ["[INFO|2025-01-01 10:00:00] llamafactory.cli:157 >> Initializing distributed tasks at: 10.0.0.1:29500"]

  - name: llama-factory.launched
    about: llamafactory-cli started torchrun from its variables
    contains: ["distributed tasks at: ", llamafactory-cli, lmf train, llamafactory/launcher.py]
    fires_on:
      - "llamafactory.launcher:143 >> Initializing 8 distributed tasks at: 10.0.0.1:29500"
      - llamafactory-cli train sft.yaml
      - lmf train sft.yaml
      - /opt/src/llamafactory/launcher.py FAILED
    silent_on: ["Initializing distributed: GLOBAL_RANK: 0"]

  - name: llama-factory.named
    about: the writer says that the job uses LLaMA-Factory
    role: hint
    contains: [llama-factory, llama factory, llamafactory]
    unless: 'llamafactory\s{1,80}\d|llamafactory==|envs/llama.?factory'
    fires_on: ["We train with LLaMA-Factory", "We train with LLaMA Factory", "We train with llamafactory"]
    silent_on: ["llamafactory             0.9.3"]

  - name: llama-factory.needs-torchrun
    about: LLaMA-Factory was started as one process, and its settings need torchrun
    role: failure
    contains: ["Please use `FORCE_TORCHRUN=1`", "Please launch distributed training with `llamafactory-cli`"]
    fires_on:
      - "ValueError: Please use `FORCE_TORCHRUN=1` to launch DeepSpeed training."
      - "ValueError: Please launch distributed training with `llamafactory-cli` or `torchrun`."
    silent_on: ["FORCE_TORCHRUN=1 llamafactory-cli train sft.yaml"]

  - name: llama-factory.options-clash
    about: LLaMA-Factory refused an option that does not work with its sharding
    role: failure
    contains:
      - "`predict_with_generate` is incompatible with DeepSpeed"
      - "`pure_bf16` is incompatible with DeepSpeed"
      - Unsloth is incompatible with DeepSpeed
      - quantization is incompatible with DeepSpeed ZeRO-3
      - is incompatible with PTQ-quantized models
      - DeepSpeed ZeRO-3 is incompatible with quantization
      - can use fsdp+qlora or auto device map
      - Cannot use multiple adapters in DeepSpeed ZeRO-3
    fires_on:
      - "ValueError: `predict_with_generate` is incompatible with DeepSpeed ZeRO-3."
      - "ValueError: `pure_bf16` is incompatible with DeepSpeed ZeRO-3."
      - "ValueError: Unsloth is incompatible with DeepSpeed ZeRO-3."
      - "ValueError: HQQ quantization is incompatible with DeepSpeed ZeRO-3 or FSDP."
      - "ValueError: DeepSpeed ZeRO-3 or FSDP is incompatible with PTQ-quantized models."
      - "ValueError: DeepSpeed ZeRO-3 is incompatible with quantization."
      - "ValueError: Only 4-bit quantized model can use fsdp+qlora or auto device map."
      - "AssertionError: Cannot use multiple adapters in DeepSpeed ZeRO-3."
    silent_on: ["Detected DeepSpeed ZeRO-3"]

causes:
  - extends: launch.wrong-master-address
    suggested_by:
      - signal: launch.random-port
        if: {none: [{signal: [job.trained, watchdog.timeout]}, {signal: "*", where: {phase: running}}]}
        weight: 90
        title: MASTER_PORT is not set, so each node picks a port of its own
        explanation: Without MASTER_PORT, llamafactory-cli takes any free port. Node 0 then listens on one, and the others dial another.
    fixes:
      - for: launch.random-port
        text: Give every node the same MASTER_PORT.
        command: "{?{{corrected}}?}"
        run_on: corrected_nodes

  - extends: launch.rank-conflict
    suggested_by:
      - signal: launch.old-rank-variable
        if: {none: [{signal: [llama-factory.reads-rank, job.trained, watchdog.timeout]}, {signal: "*", where: {phase: running}}], signal: job.failed}
        weight: 60
        title: LLaMA-Factory reads NODE_RANK, not RANK, so every node may be node 0
        explanation: Release 0.9.1 renamed the variable. With the old name, each node takes rank 0 and waits for the others.
      - signal: launch.old-rank-variable
        if: {none: [{signal: [llama-factory.reads-rank, job.trained, job.failed]}]}
        weight: 60
        severity: warning
        title: From release 0.9.1, LLaMA-Factory reads NODE_RANK, not RANK
        explanation: With the old name, each node takes rank 0 and waits for the others.
    fixes:
      - for: launch.old-rank-variable
        text: Set NODE_RANK to the same number as RANK, on every node.
        command: NODE_RANK={{place}} llamafactory-cli train ...

  - extends: launch.env-missing
    proved_by:
      - signal: llama-factory.needs-torchrun
        title: LLaMA-Factory ran as a single process, and this config needs torchrun
        explanation: llamafactory-cli uses torchrun only when it sees several GPUs, but DeepSpeed needs it even for one. Plain python on several GPUs is refused too.
    fixes:
      - for: llama-factory.needs-torchrun
        text: Start the job with llamafactory-cli, and tell it to use torchrun.
        command: FORCE_TORCHRUN=1 llamafactory-cli train ...

  - extends: launch.bad-arguments
    proved_by:
      - signal: llama-factory.options-clash
        title: An option in the config does not work with ZeRO-3 or FSDP
        explanation: These split every weight across the ranks, and the option that the message names needs whole weights.
    fixes:
      - for: llama-factory.options-clash
        text: Remove the option that the message names, or use ZeRO-2, which keeps a whole copy of the weights on each GPU.
        command: "deepspeed: examples/deepspeed/ds_z2_config.json"

fixes:
  - replaces: [collective-timeout, init-timeout]
    if: {none: [{signal: watchdog.timeout*, where: {milliseconds: {ge: 7200000}}}]}
    text: If the work is expected, let the ranks wait longer. Set this in the training YAML, in seconds. A real hang then takes as long to show.
    command: "ddp_timeout: 18000"
  - replaces: shorter-timeout
    text: Shorten the timeout in the training YAML, since the survivors notice the loss only when it expires.
    command: "ddp_timeout: 600"
  - replaces: avoid-long-work
    if: {none: [{signal: job.trained}]}
    text: >-
      Better, tokenize once. Run with these keys on one GPU first, and the job then loads the saved result. For a very
      large data set, use streaming: true with max_steps.
    command: |-
      tokenized_path: saves/tokenized
      preprocessing_num_workers: 16
  - replaces: avoid-long-work
    if: {signal: job.trained}
    text: If it happens at a save, write output_dir to a faster disk, or save only the weights. Training cannot resume from such checkpoints.
    command: "save_only_model: true"
  - replaces: call-on-every-rank
    text: >-
      Ranks run different layers when only some have an image or video, or with a mixture of experts, and ZeRO-3 then
      hangs. Use ZeRO-2, which needs more GPU memory.
    command: "deepspeed: examples/deepspeed/ds_z2_config.json"
    reference: https://github.com/hiyouga/LlamaFactory/issues/5616
  - replaces: call-on-every-rank
    text: Upgrade LLaMA-Factory, whose newer releases give text-only batches a dummy image. Check that every node has the same YAML and data.
  - replaces: pad-before-gather
  - replaces: freeze-unused
    text: Let DDP look for unused parameters, which LLaMA-Factory turns off for LoRA. Set both keys in the training YAML; each step gets a little slower.
    command: |-
      ddp_find_unused_parameters: true
      use_reentrant_gc: false
  - replaces: find-unused
    text: "Or train only layers that every batch uses: narrow lora_target, and for text-only data set freeze_vision_tower: true."
  - replaces: [non-reentrant, input-gradients]
    text: Turn off use_reentrant for gradient checkpointing. Set this in the training YAML (LLaMA-Factory 0.9.2 or newer).
    command: "use_reentrant_gc: false"
  - replaces: static-graph
    text: Or stop DDP from looking for unused parameters. Every trained parameter must then get a gradient.
    command: "ddp_find_unused_parameters: false"
  - replaces: even-batches
    text: Check that every node has the same data files and YAML. With streaming, set max_steps to what the data can supply, and drop the last incomplete batch.
    command: "dataloader_drop_last: true"
  - replaces: no-buffer-broadcast
    text: Stop DDP from copying buffers at each forward pass.
    command: "ddp_broadcast_buffers: false"
  - replaces: same-recomputation
    text: With DeepSpeed ZeRO-3, use reentrant checkpointing. If that fails too, use ZeRO-2.
    command: "use_reentrant_gc: true"
  - replaces: own-batches
    text: Let each rank read its own batches. Set this in the training YAML.
    command: |-
      accelerator_config:
        dispatch_batches: false
  - replaces: save-on-each-node
    text: Without shared storage, have every node write its own copy of future checkpoints. Set this in the training YAML.
    command: "save_on_each_node: true"
  - replaces: shared-cache
    text: Or keep the shared cache, and let one process of the whole job fill it (LLaMA-Factory 0.9.3 or newer).
    command: "data_shared_file_system: true"
  - replaces: eval-memory
    if: {where: {framework_call: [trainer.evaluate, trainer.predict]}}
    text: Evaluate in small batches, and move the predictions off the GPU after each. Set these in the training YAML.
    command: |-
      per_device_eval_batch_size: 1
      eval_accumulation_steps: 1
  - replaces: batch-size
    text: >-
      In the training YAML, lower the batch size and cutoff_len (for images, image_max_pixels), and raise
      gradient_accumulation_steps to keep the total.
    command: "per_device_train_batch_size: 1"
  - replaces: load-on-cpu
  - replaces: shard-state
    text: "If the model itself is too large, split it across the GPUs with DeepSpeed ZeRO-3, which is slower, or use LoRA with quantization_bit: 4."
    command: "deepspeed: examples/deepspeed/ds_z3_config.json"
  - replaces: host-memory
    if: {signal: job.last-work, where: {work: load}}
    text: Every rank of a node reads its own copy of the weights. ZeRO-3 without offload splits them while they load. Otherwise use fewer GPUs on each node, or more memory.
    command: "deepspeed: examples/deepspeed/ds_z3_config.json"
  - replaces: host-memory
    if: {none: [{signal: job.last-work, where: {work: [load, save]}}]}
    text: "Use fewer worker processes, and ZeRO-3 without offload, which moves the optimizer into host memory. For a very large data set, use streaming: true."
    command: |-
      preprocessing_num_workers: 4
      dataloader_num_workers: 0
  - replaces: loader-workers
    text: Load data in the main process. That is slower, but needs less memory and no shared memory, and shows a worker's real error.
    command: "dataloader_num_workers: 0"
  - replaces: loader-spawn
  - replaces: set-device
    for: cuda.no-such-device
    if: {where: {activity: start}}
  - replaces: [set-device, device-map]
    text: Start one process for each GPU that you list, and set no device_map. For a model that does not fit on one, use DeepSpeed ZeRO-3.
    command: CUDA_VISIBLE_DEVICES=0,1 FORCE_TORCHRUN=1 llamafactory-cli train ...
  - replaces: disable-p2p
    text: Use direct transfers only over NVLink. If the job still hangs, turn them off with NCCL_P2P_DISABLE=1, which costs little on PCIe cards.
    command: export NCCL_P2P_LEVEL=NVL
  - replaces: use-gloo
    text: Use Gloo, which is slower than NCCL between GPUs, or show the job one GPU with CUDA_VISIBLE_DEVICES=0.
    command: "ddp_backend: gloo"
  - replaces: resume
    text: Start the job again with this in the training YAML. It then resumes from the last checkpoint in output_dir.
    command: "overwrite_output_dir: false"
  - replaces: use-launcher
    text: Start the job with llamafactory-cli, and tell it to use torchrun even for one GPU.
    command: FORCE_TORCHRUN=1 llamafactory-cli train ...

  - replaces: master-address
    if: {any: [{signal: llama-factory.launched}, {where: {launcher: {not: [accelerate, deepspeed]}, script: {known: false}}}]}
    text: Give that address to every node, with the same port. Without MASTER_PORT each node picks a port of its own.
    command: MASTER_ADDR=NODE0_ADDRESS MASTER_PORT={{master_port|29500}} llamafactory-cli train ...
    run_on: all
  - replaces: master-port
    if: {any: [{signal: llama-factory.launched}, {where: {launcher: {not: [accelerate, deepspeed]}, script: {known: false}}}]}
    text: Give this job a port of its own, the same on every node.
    command: MASTER_PORT=29617 llamafactory-cli train ...
  - replaces: [node-rank, node-count, same-rendezvous]
    if: {any: [{signal: llama-factory.launched}, {where: {launcher: {not: [accelerate, deepspeed]}, script: {known: false}}}]}
    text: >-
      Run the command once on every node, each with its own NODE_RANK, from 0 on the master. Releases before 0.9.1 read
      RANK instead. Under Slurm, use $SLURM_NODEID inside srun.
    command: >-
      FORCE_TORCHRUN=1 NNODES={{max_nodes|NODES}} NODE_RANK=THIS_NODE MASTER_ADDR={{master_addr|NODE0_ADDRESS}}
      MASTER_PORT={{master_port|29500}} llamafactory-cli train ...
    run_on: all
  - replaces: launcher-under-srun
    if: {signal: llama-factory.launched}
    text: Start the command once on each node with srun, inside single quotes so that each node reads its own rank. Export MASTER_ADDR and MASTER_PORT first.
    command: srun --ntasks-per-node=1 bash -c 'FORCE_TORCHRUN=1 NNODES=$SLURM_NNODES NODE_RANK=$SLURM_NODEID llamafactory-cli train ...'
  - replaces: ranks-from-launcher
  - replaces: rendezvous-numbers-nodes
    if: {signal: llama-factory.launched}
  - replaces: processes-per-node
    if: {signal: llama-factory.launched}
    text: Leave NPROC_PER_NODE unset, or make it no more than this prints. CUDA_VISIBLE_DEVICES must list only GPUs that exist.
    command: python -c 'import torch; print(torch.cuda.device_count())'
    run_on: all
  - replaces: rendezvous-timeout
    if: {signal: llama-factory.launched}
    text: Or let the nodes wait longer for each other. The torchrun that llamafactory-cli starts reads this variable.
    command: export PET_RDZV_CONF=timeout=3600
    run_on: all
  - replaces: c10d-timeout
    if: {signal: llama-factory.launched, none: [{where: {rendezvous: c10d}}]}
  - replaces: c10d-timeout
    if: {signal: llama-factory.launched, all: [{where: {rendezvous: c10d}}]}
    text: Or let the nodes wait longer for each other. The torchrun that llamafactory-cli starts reads this variable.
    command: export PET_RDZV_CONF=join_timeout=3600,read_timeout=3600
    run_on: all
  - replaces: max-restarts
    if: {signal: llama-factory.launched}
    text: Allow restarts on every node. They take effect only together with RDZV_ID.
    command: MAX_RESTARTS=3 llamafactory-cli train ...
  - replaces: keep-worker-logs
    if: {signal: llama-factory.launched}
    text: The real error is printed above torchrun's summary. To keep each rank's output in a file of its own, set these and run again.
    command: export PET_LOG_DIR=logs PET_TEE=3
  - replaces: more-workers
    text: Load with more workers, which prepare batches while the rank computes. Each needs a core and memory of its own.
    command: "dataloader_num_workers: {{workers|4}}"
  - replaces: even-work
    text: Pack the samples to one length, so that all batches take as long. A step then holds more samples.
    command: "packing: true"
