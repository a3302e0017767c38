framework: ms-swift
name: ms-swift
reference: https://github.com/modelscope/ms-swift/blob/main/docs/source_en/Instruction/Command-line-parameters.md
built_on: [transformers]
wraps: [trl, vllm, sglang, megatron]
recognised_by:
  paths: [/swift/cli/, /swift/llm/, /swift/trainers/, /swift/pipelines/, /swift/rlhf_trainers/, /ms-swift/swift/]
  signals: [ms-swift.*]
  commands: [swift sft, swift pt, swift rlhf, swift infer, swift rollout]

calls:
  - frames: ["swift/utils/torch_utils.py:safe_ddp_context"]
    call: safe_ddp_context
    activity: data
    doing: downloading or preparing the data
  - frames: ["swift/trainers/rlhf_trainer/vllm_client.py:init_communicator", "swift/rlhf_trainers/vllm_client.py:init_communicator"]
    call: init_communicator
    activity: start
    doing: connecting to the rollout server's GPUs

signals:
  - name: ms-swift.logged
    about: ms-swift wrote to the log
    contains: ["[INFO:swift]", "[WARNING:swift]", "'global_step/max_steps':"]
    fires_on: ["[INFO:swift] Start time of running main", "[WARNING:swift] Please install the package", "{'loss': 1.0, 'global_step/max_steps': '5/100'}"]
    silent_on: ["ms_swift 3.4.0"]

  - name: ms-swift.launched
    about: the swift command started the job from its variables
    contains: [swift/cli/, swift sft, swift rlhf, swift pt -, swift pt \]
    fires_on: ["run sh: `python /opt/venv/swift/cli/sft.py --model m`", "swift sft --model m", "swift rlhf --model m", "swift pt --model m", 'swift pt \']
    silent_on: ["swift build"]

  - name: ms-swift.named
    about: the writer says that the job uses ms-swift
    role: hint
    contains: [ms-swift]
    unless: 'ms-swift(?:\s{1,80}\d|==|/)'
    fires_on: ["We train with ms-swift on two nodes"]
    silent_on: ["ms-swift                 3.4.0"]

  - name: ms-swift.spreads-model
    about: each process sees several GPUs and would spread the model over them, which this training does not allow
    role: failure
    contains:
      - DeepSpeed is not compatible with `device_map`
      - DeepSpeed is not compatible with MP
      - FSDP2 is not compatible with `device_map`
      - with vLLM is not compatible with `device_map`
      - liger_kernel does not support device_map
      - "AssertionError: n_gpu: "
    pattern: '(?:.{0,1100}?n_gpu: (?P<gpus>\d+), local_world_size: (?P<processes>\d+))?'
    unless: 'raise \w+\('
    types: {gpus: int, processes: int}
    fires_on:
      - "ValueError: DeepSpeed is not compatible with `device_map`. n_gpu: 4, local_world_size: 1."
      - "ValueError: DeepSpeed is not compatible with MP. n_gpu: 4, local_world_size: 2."
      - "ValueError: FSDP2 is not compatible with `device_map`. n_gpu: 4, local_world_size: 1."
      - "ValueError: GRPO with vLLM is not compatible with `device_map`. Please set NPROC_PER_NODE equal to num_processes."
      - "ValueError: liger_kernel does not support device_map. Please use DDP/DeepSpeed for multi-GPU training."
      - "AssertionError: n_gpu: 4, local_world_size: 3"
    silent_on: ["[INFO:swift] rank: 0, local_rank: 0, world_size: 4, local_world_size: 4"]

  - name: ms-swift.no-rollout-server
    about: the trainer could not reach its rollout servers
    role: failure
    contains: [Servers not reachable after]
    fires_on: ["ConnectionError: Servers not reachable after 240.0s: ['http://n2:8000']"]
    silent_on: ["Server is up!"]

causes:
  - extends: launch.bad-arguments
    proved_by:
      - signal: ms-swift.spreads-model
        title: "NPROC_PER_NODE{? is {{processes}} and?} does not match the {{gpus|number of}} visible GPUs"
        explanation: >-
          With fewer processes than GPUs, ms-swift spreads each copy of the model over several GPUs with a device_map.
          DeepSpeed, FSDP, vLLM and Liger need one process for each GPU.
    fixes:
      - for: ms-swift.spreads-model
        text: Start one process for each visible GPU. NPROC_PER_NODE is a variable, so it goes before the command. To use fewer GPUs, list only those in CUDA_VISIBLE_DEVICES.
        command: NPROC_PER_NODE={{gpus|GPUS}} swift ...

  - extends: launch.wrong-master-address
    suggested_by:
      - signal: ms-swift.no-rollout-server
        weight: 60
        title: No rollout server answers at the address that the trainer was given
        explanation: In server mode the trainer does not start vLLM. The server is not running, is still loading, or is at another address.
    fixes:
      - for: ms-swift.no-rollout-server
        text: Start `swift rollout` first, on GPUs of its own. Give the trainer its address and the port that it prints, and time to load.
        command: --vllm_server_host SERVER --vllm_server_port 8000 --vllm_server_timeout 1200
      - for: ms-swift.no-rollout-server
        text: Or start no server, and run vLLM on the trainer's own GPUs.
        command: --vllm_mode colocate

fixes:
  - replaces: [collective-timeout, init-timeout]
    if: {none: [{signal: watchdog.timeout*, where: {milliseconds: {ge: 7200000}}}]}
    text: If the work is expected, let the ranks wait longer. Add this flag, in seconds. A real hang then takes as long to show.
    command: --ddp_timeout 18000
  - replaces: shorter-timeout
    text: Shorten the timeout, since the survivors notice the loss only when it expires.
    command: --ddp_timeout 600
  - replaces: [avoid-long-work, shared-cache]
    if: {none: [{signal: job.trained}]}
    text: >-
      Tokenize while training, with --lazy_tokenize true or --streaming true. Or tokenize once with `swift export
      --to_cached_dataset true`, and pass the result as --cached_dataset. These flags shorten it and keep the result.
    command: --dataset_num_proc 16 --load_from_cache_file true
  - replaces: avoid-long-work
    if: {signal: job.trained}
    text: If it happens at a save, write output_dir to a faster disk, or save only the weights. Training cannot resume from such checkpoints.
    command: --save_only_model true
  - replaces: call-on-every-rank
    text: >-
      Ranks run different layers when only some have an image, video or audio, or with a mixture of experts, and ZeRO-3
      then hangs. Use ZeRO-2, which needs more GPU memory.
    command: --deepspeed zero2
  - replaces: call-on-every-rank
    text: Upgrade ms-swift, or train on one kind of input at a time. Check that every node has the same flags and data.
    reference: https://github.com/modelscope/ms-swift/issues/6171
  - replaces: [pad-before-gather, loader-spawn, ranks-from-launcher]
  - replaces: freeze-unused
    text: Let DDP look for unused parameters, which makes each step a little slower. DeepSpeed (--deepspeed zero2) also tolerates them.
    command: >-
      --ddp_find_unused_parameters true --gradient_checkpointing_kwargs '{"use_reentrant": false}'
  - replaces: find-unused
    text: "Or train only layers that every batch uses: narrow --target_modules, and for text-only data pass --freeze_vit true --freeze_aligner true."
  - replaces: [non-reentrant, input-gradients]
    text: Use non-reentrant checkpointing. Add this flag.
    command: >-
      --gradient_checkpointing_kwargs '{"use_reentrant": false}'
  - replaces: static-graph
    text: Or stop DDP from looking for unused parameters. Every trained parameter must then get a gradient.
    command: --ddp_find_unused_parameters false
    reference: https://github.com/modelscope/ms-swift/issues/2669
  - replaces: even-batches
    text: Check that every node has the same data and flags. With --streaming, set --max_steps to what the data can supply, and drop the last incomplete batch.
    command: --dataloader_drop_last true
  - replaces: no-buffer-broadcast
    text: Stop DDP from copying buffers at each forward pass.
    command: --ddp_broadcast_buffers false
  - replaces: same-recomputation
    text: With DeepSpeed ZeRO-3, use reentrant checkpointing. If that fails too, use ZeRO-2.
    command: >-
      --gradient_checkpointing_kwargs '{"use_reentrant": true}'
  - replaces: own-batches
    text: Let each rank read its own batches. Add this flag.
    command: >-
      --accelerator_config '{"dispatch_batches": false}'
  - replaces: save-on-each-node
    text: Without shared storage, have every node write its own copy of future checkpoints.
    command: --save_on_each_node true
  - replaces: eval-memory
    if: {where: {framework_call: [trainer.evaluate, trainer.predict]}}
    text: Evaluate in smaller batches, or not at all with --split_dataset_ratio 0.
    command: --per_device_eval_batch_size 1
  - replaces: batch-size
    text: >-
      Lower the batch size and --max_length (for images, --max_pixels; for GRPO, --vllm_gpu_memory_utilization), and raise
      --gradient_accumulation_steps to keep the total.
    command: --per_device_train_batch_size 1
  - replaces: load-on-cpu
  - replaces: shard-state
    text: If the model itself is too large, split it across the GPUs with DeepSpeed ZeRO-3, which is slower. zero3_offload moves it into host memory too.
    command: --deepspeed zero3
  - replaces: host-memory
    if: {signal: job.last-work, where: {work: load}}
    text: Every rank of a node reads its own copy of the weights. ZeRO-3 without offload splits them while they load. Otherwise use fewer GPUs on each node, or more memory.
    command: --deepspeed zero3
  - replaces: host-memory
    if: {none: [{signal: job.last-work, where: {work: [load, save]}}]}
    text: Use fewer worker processes, tokenize while training, and use ZeRO-3 without offload, which moves the optimizer into host memory.
    command: --dataloader_num_workers 1 --dataset_num_proc 4 --lazy_tokenize true
  - replaces: loader-workers
    text: Load data in the main process. That is slower, but needs less memory and no shared memory, and shows a worker's real error.
    command: --dataloader_num_workers 0
  - replaces: set-device
    for: cuda.no-such-device
    if: {where: {activity: start}}
  - replaces: [set-device, device-map]
    text: Start one process for each visible GPU, and pass no --device_map. For a model that does not fit on one, add --deepspeed zero3.
    command: CUDA_VISIBLE_DEVICES=0,1 NPROC_PER_NODE=2 swift ...
  - replaces: processes-per-node
    if: {signal: ms-swift.launched}
    text: Make NPROC_PER_NODE no more than this prints. CUDA_VISIBLE_DEVICES must list only GPUs that exist.
    command: python -c 'import torch; print(torch.cuda.device_count())'
    run_on: all
  - replaces: use-gloo
    text: Use Gloo. It is slower than NCCL between GPUs.
    command: --ddp_backend gloo
  - replaces: resume
    text: Start the job again from its last checkpoint. Where jobs are preempted, lower --save_steps.
    command: --resume_from_checkpoint OUTPUT_DIR/checkpoint-N
  - replaces: use-launcher
    text: Set NPROC_PER_NODE, even for one GPU. Without it swift does not use torchrun, and nothing sets the variables.
    command: NPROC_PER_NODE={{procs_per_node|GPUS}} swift ...

  - replaces: master-address
    if: {any: [{signal: ms-swift.launched}, {where: {launcher: {not: [accelerate, deepspeed]}, script: {known: false}}}]}
    text: Give that address to every node, with the same port.
    command: MASTER_ADDR=NODE0_ADDRESS MASTER_PORT={{master_port|29500}} swift ...
    run_on: all
  - replaces: master-port
    if: {any: [{signal: ms-swift.launched}, {where: {launcher: {not: [accelerate, deepspeed]}, script: {known: false}}}]}
    text: Give this job a port of its own, the same on every node.
    command: MASTER_PORT=29617 swift ...
  - replaces: [node-rank, node-count, same-rendezvous]
    if: {any: [{signal: ms-swift.launched}, {where: {launcher: {not: [accelerate, deepspeed]}, script: {known: false}}}]}
    text: Run the command once on every node, each with its own NODE_RANK, from 0 on the master. Under Slurm, use $SLURM_NODEID inside srun.
    command: >-
      NNODES={{max_nodes|NODES}} NODE_RANK=THIS_NODE NPROC_PER_NODE={{procs_per_node|GPUS}}
      MASTER_ADDR={{master_addr|NODE0_ADDRESS}} swift ...
    run_on: all
  - replaces: launcher-under-srun
    if: {signal: ms-swift.launched}
    text: Start the command once on each node with srun, inside single quotes so that each node reads its own rank. Export MASTER_ADDR and NPROC_PER_NODE first.
    command: srun --ntasks-per-node=1 bash -c 'NNODES=$SLURM_NNODES NODE_RANK=$SLURM_NODEID swift ...'
  - replaces: rendezvous-numbers-nodes
    if: {signal: ms-swift.launched}
  - replaces: rendezvous-timeout
    if: {signal: ms-swift.launched}
    text: Or let the nodes wait longer for each other. The torchrun that swift starts reads this variable.
    command: export PET_RDZV_CONF=timeout=3600
    run_on: all
  - replaces: c10d-timeout
    if: {signal: ms-swift.launched}
  - replaces: keep-worker-logs
    if: {signal: ms-swift.launched}
    text: The real error is printed above torchrun's summary. To keep each rank's output in a file of its own, set these and run again.
    command: export PET_LOG_DIR=logs PET_TEE=3
  - replaces: more-workers
    text: Load with more workers, which prepare batches while the rank computes. Each needs a core and memory of its own.
    command: --dataloader_num_workers {{workers|4}}
  - replaces: even-work
    text: Pack the samples to one length, so that all batches take as long. A step then holds more samples.
    command: --packing true
