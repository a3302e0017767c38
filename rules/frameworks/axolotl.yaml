framework: axolotl
name: axolotl
reference: https://github.com/axolotl-ai-cloud/axolotl/tree/main/src/axolotl
built_on: [transformers]
wraps: [trl, vllm]
recognised_by:
  paths: [/axolotl/cli/, /axolotl/train.py, /axolotl/utils/, /axolotl/core/, /axolotl/loaders/, /axolotl/monkeypatch/]
  signals: [axolotl.*]
  commands: [axolotl train, axolotl.cli.train]

calls:
  - frames: ["axolotl/utils/distributed.py:zero_first", "axolotl/utils/data/lock.py:load"]
    call: load_datasets
    activity: data
    doing: tokenizing the data
  - frames: ["axolotl/utils/samplers/multipack.py:gather_len_batches", "axolotl/utils/samplers/multipack.py:gather_efficiency"]
    call: the packing sampler
    activity: data
    doing: packing samples
  - frames: ["axolotl/train.py:save_trained_model"]
    call: save_trained_model
    activity: save
    doing: saving the final model

signals:
  - name: axolotl.logged
    about: axolotl wrote to the log
    contains: ["] [axolotl.", axolotl.cli.train, Tokenizing Prompts]
    fires_on:
      - "[2025-01-01 10:00:00,000] [INFO] [axolotl.train] Starting trainer..."
      - axolotl.cli.train FAILED
      - "Tokenizing Prompts (num_proc=16):  50%"
    silent_on: ["axolotl 0.9.2"]

  - name: axolotl.named
    about: the writer says that the job uses axolotl
    role: hint
    contains: [axolotl]
    unless: 'axolotl[\w-]{0,20}(?:\s{1,80}\d|==|[/.]\w)|/axolotl'
    fires_on: ["We train with Axolotl on two nodes"]
    silent_on: ["axolotl                  0.9.2"]

  - name: axolotl.packing-too-few
    about: the evaluation set is too small to fill one packed batch on every rank
    role: failure
    contains: [eval dataset split is too small for sample_packing]
    fires_on: ["ValueError: eval dataset split is too small for sample_packing. You should set `eval_sample_packing: False` in your config."]
    silent_on: ["eval_sample_packing: false"]

  - name: axolotl.sizes-do-not-fit
    about: the parallel sizes in the config do not multiply to the number of ranks
    role: failure
    contains: [configured parallelisms are incompatible with the current world size]
    pattern: 'world size(?: \((?P<ranks>\d+)\))?'
    fires_on: ["ValueError: The configured parallelisms are incompatible with the current world size (6)!"]
    silent_on: ["world size: 6"]

  - name: axolotl.two-shardings
    about: the config asks for both DeepSpeed and FSDP
    role: failure
    contains: [deepspeed and fsdp cannot be used together]
    fires_on: ["Value error, deepspeed and fsdp cannot be used together."]
    silent_on: ["deepspeed: deepspeed_configs/zero2.json"]

  - name: axolotl.reentrant-refused
    about: axolotl refused reentrant checkpointing for this kind of training
    role: failure
    contains: ["`use_reentrant` must be false when used with", "The `use_reentrant: True` implementation of gradient checkpointing is not"]
    fires_on:
      - "Value error, `use_reentrant` must be false when used with partially frozen model."
      - "Value error, The `use_reentrant: True` implementation of gradient checkpointing is not supported for distributed RL training with QLoRA."
    silent_on: ["use_reentrant: true"]

causes:
  - extends: launch.bad-arguments
    proved_by:
      - signal: axolotl.packing-too-few
        title: The evaluation set is too small to be packed for every rank
        explanation: Packing joins many samples into one sequence, and each rank needs at least one whole batch of those.
      - signal: axolotl.sizes-do-not-fit
        title: "The parallel sizes in the config do not fit {{ranks|the number of}} ranks"
        explanation: Each rank takes one place in the grid of data, tensor and context parallel groups.
      - signal: axolotl.two-shardings
        title: The config asks for both DeepSpeed and FSDP
        explanation: Each of them shards the model in its own way.
      - signal: axolotl.reentrant-refused
        title: This config needs non-reentrant gradient checkpointing
        explanation: The reentrant kind loses gradients behind frozen layers, and makes DDP see others twice.
    fixes:
      - for: axolotl.packing-too-few
        text: Evaluate without packing, or raise val_set_size.
        command: "eval_sample_packing: false"
      - for: axolotl.sizes-do-not-fit
        text: Make dp_shard_size, dp_replicate_size, tensor_parallel_size and context_parallel_size multiply to {{ranks|the number of ranks}}.
      - for: axolotl.two-shardings
        text: Delete either the deepspeed key or the fsdp and fsdp_config keys from the config.
      - for: axolotl.reentrant-refused
        text: Set this in the config.
        command: |-
          gradient_checkpointing_kwargs:
            use_reentrant: false

fixes:
  # axolotl may make the process group before the Trainer does, and then reads the variable.
  - replaces: [collective-timeout, init-timeout]
    if: {none: [{signal: watchdog.timeout*, where: {milliseconds: {ge: 7200000}}}]}
    text: If the work is expected, let the ranks wait longer. Set this in the config, and export AXOLOTL_NCCL_TIMEOUT=7200 too. A real hang then takes as long to show.
    command: "ddp_timeout: 7200"
  - replaces: shorter-timeout
    text: Shorten the timeout in the config, since the survivors notice the loss only when it expires.
    command: "ddp_timeout: 600"
  - replaces: [avoid-long-work, shared-cache]
    if: {none: [{signal: job.trained}]}
    text: Tokenize before the job. Set dataset_prepared_path in the config to a folder that every node can read, and run this once.
    command: axolotl preprocess YOUR_CONFIG.yml
  - replaces: avoid-long-work
    if: {signal: job.trained}
    text: "If it happens at a save, write output_dir to a faster disk. With FSDP, let each rank write its own part by setting state_dict_type: SHARDED_STATE_DICT in fsdp_config."
  - replaces: call-on-every-rank
    text: With a mixture of experts or mixed image and text data, ranks run different layers, and ZeRO-3 then hangs. Use ZeRO-2, which needs more GPU memory.
    command: "deepspeed: deepspeed_configs/zero2.json"
  - replaces: [call-on-every-rank, even-batches]
    text: >-
      If it hangs in evaluation or at an epoch's end, packing may have given the ranks different numbers of batches.
      Upgrade axolotl, and evaluate without packing. Check that every node has the same config and data.
    command: "eval_sample_packing: false"
  - replaces: [pad-before-gather, loader-spawn, ranks-from-launcher]
  - replaces: freeze-unused
    text: Let DDP look for unused parameters. Set these in the config; each step gets a little slower.
    command: |-
      ddp_find_unused_parameters: true
      gradient_checkpointing_kwargs:
        use_reentrant: false
  - replaces: find-unused
    text: "Or train only layers that every batch uses: name them in lora_target_modules or unfrozen_parameters."
  - replaces: [non-reentrant, input-gradients]
    text: Use non-reentrant checkpointing. Set this in the config.
    command: |-
      gradient_checkpointing_kwargs:
        use_reentrant: false
  - replaces: static-graph
    text: Or stop DDP from looking for unused parameters. Every trained parameter must then get a gradient.
    command: "ddp_find_unused_parameters: false"
  - replaces: [one-dtype, quant-storage]
    text: FSDP needs all weights of a layer in one dtype. Use LoRA without load_in_8bit, or QLoRA in 4 bits with bf16, and upgrade axolotl.
    command: |-
      load_in_8bit: false
      bf16: true
  - replaces: no-buffer-broadcast
    text: Stop DDP from copying buffers at each forward pass.
    command: "ddp_broadcast_buffers: false"
  - replaces: same-recomputation
    text: With DeepSpeed ZeRO-3, use reentrant checkpointing. If that fails too, use ZeRO-2.
    command: |-
      gradient_checkpointing_kwargs:
        use_reentrant: true
  - replaces: own-batches
    text: Let each rank read its own batches. Set this in the config.
    command: |-
      accelerator_config:
        dispatch_batches: false
  - replaces: save-on-each-node
    text: axolotl has no key for saving on every node. Without shared storage, copy the checkpoint from node 0 before each restart.
  - replaces: eval-memory
    if: {where: {framework_call: [trainer.evaluate, trainer.predict]}}
    text: Evaluate in smaller batches. Set this in the config.
    command: "eval_batch_size: 1"
  - replaces: batch-size
    text: In the config, lower the batch size and sequence_len, raise gradient_accumulation_steps to keep the total, and turn on gradient checkpointing.
    command: |-
      micro_batch_size: 1
      gradient_checkpointing: true
  - replaces: load-on-cpu
  - replaces: shard-state
    text: "If the model itself is too large, split it across the GPUs with FSDP or DeepSpeed ZeRO-3, which is slower, or use adapter: qlora."
    command: "deepspeed: deepspeed_configs/zero3_bf16.json"
  - replaces: host-memory
    if: {none: [{signal: job.last-work, where: {work: save}}]}
    text: >-
      Tokenize beforehand with `axolotl preprocess` and fewer processes (dataset_num_proc). With FSDP, let one rank load
      the weights, and turn offload_params off.
    command: |-
      fsdp_config:
        cpu_ram_efficient_loading: true
  - replaces: loader-workers
    text: Load data in the main process. That is slower, but needs less memory and no shared memory, and shows a worker's real error.
    command: "dataloader_num_workers: 0"
  - replaces: set-device
    for: cuda.no-such-device
    if: {where: {activity: start}}
  - replaces: [set-device, device-map]
    text: Delete device_map, max_memory and gpu_memory_limit from the config. For a model that does not fit on one GPU, use FSDP or DeepSpeed ZeRO-3.
  - replaces: disable-p2p
    text: Use direct transfers only over NVLink. If the job still hangs, turn them off with NCCL_P2P_DISABLE=1, which costs little on PCIe cards.
    command: export NCCL_P2P_LEVEL=NVL
    reference: https://github.com/axolotl-ai-cloud/axolotl/blob/main/docs/nccl.qmd
  - replaces: resume
    text: Start the job again with this in the config. It then resumes from the last checkpoint in output_dir.
    command: "auto_resume_from_checkpoints: true"
  - replaces: use-launcher
    text: Start the job through a launcher. On a single GPU, delete the deepspeed key from the config instead.
    command: axolotl train YOUR_CONFIG.yml --launcher torchrun -- --standalone --nproc_per_node gpu
    reference: https://github.com/axolotl-ai-cloud/axolotl/blob/main/docs/faq.qmd
  - replaces: master-port
    if: {where: {launcher: {not: [torchrun, deepspeed]}}}
    text: Give this job a port of its own, the same on every node. accelerate launch takes it as --main_process_port.
    command: axolotl train YOUR_CONFIG.yml --main-process-port 29617
  - replaces: more-workers
    text: Load with more workers, which prepare batches while the rank computes. Each needs a core and memory of its own.
    command: "dataloader_num_workers: {{workers|4}}"
  - replaces: even-work
    text: Pack the samples to one length, so that all batches take as long. A step then holds more samples.
    command: "sample_packing: true"
