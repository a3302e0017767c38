framework: verl
name: verl
reference: https://github.com/verl-project/verl/tree/main/verl  # read in 0.9.1
built_on: [ray]
wraps: [vllm, sglang, megatron, fsdp]
recognised_by:
  paths: [/verl/trainer/, /verl/workers/, /verl/single_controller/, /verl/utils/]
  signals: [verl.*]
  processes: [WorkerDict, TaskRunner, main_task]
  imports: [verl]
  commands: [verl.trainer.main_ppo]

signals:
  - name: verl.running
    about: verl started
    contains: [actor_rollout_ref, "ray::WorkerDict", "ray::TaskRunner"]
    fires_on: ["overrides: ['actor_rollout_ref.rollout.n=8']", "ray::WorkerDict.actor_rollout_init_model()", "ray::TaskRunner.run()"]
    silent_on: ["ray::Worker.step()"]

  - name: verl.too-few-gpus
    about: the Ray cluster has fewer GPUs than verl's config asks for
    role: failure
    contains: [is less than total desired GPUs]
    pattern: 'available GPUs (?P<found>\d+)[.\d]{0,3} is less than total desired GPUs (?P<wanted>\d+)'
    types: {found: int, wanted: int}
    fires_on: ["ValueError: Total available GPUs 8.0 is less than total desired GPUs 16"]
    silent_on: ['f"Total available GPUs {total_available_gpus} is less than total desired GPUs {total_required_gpus}"']

  - name: verl.batch-not-divisible
    about: a batch cannot be shared evenly among the GPUs
    role: failure
    contains: [only support equal chunk, "real_train_batch_size (", "ppo_mini_batch_size (", "must be divisible by model_parallel_size"]
    pattern: 'Error: .{0,200}(?:equal chunk|divisible|must be)'
    fires_on:
      - "AssertionError: only support equal chunk. Got size of DataProto 30 and chunk 8."
      - "AssertionError: real_train_batch_size (30) must be divisible by minimal possible batch size (8)"
      - "ValueError: ppo_mini_batch_size (30) must be divisible by ppo_micro_batch_size (8)"
      - "AssertionError: n_gpus (6) must be divisible by model_parallel_size (4) times context_parallel_size (1)"
    silent_on: ["ppo_mini_batch_size (256)"]

causes:
  - extends: launch.missing-node
    suggested_by:
      - signal: verl.too-few-gpus
        where: {found: {gt: 0}}
        weight: 90
        title: verl asks for {{wanted}} GPUs, and the Ray cluster has {{found}} free
        explanation: verl needs trainer.nnodes times trainer.n_gpus_per_node GPUs in the Ray cluster when it starts.
    fixes:
      - for: verl.too-few-gpus
        text: Join every node with `ray start --address HEAD_ADDRESS:6379`, wait until this shows {{wanted}} GPUs, and start verl on the head only.
        command: ray status
      - for: verl.too-few-gpus
        text: Or set trainer.nnodes and trainer.n_gpus_per_node so that their product is {{found}}.

  - extends: gpu.p2p
    suggested_by:
      - signal: watchdog.timeout
        where: {sequence: 1, trained: false}
        if: {none: [{where: {max_nodes: {gt: 1}}}]}
        weight: 60
        title: The workers' very first collective hung, most often in a transfer between GPUs

  - extends: gpu.unavailable
    suggested_by:
      - {signal: verl.too-few-gpus, where: {found: 0}, weight: 75, title: The Ray cluster has no free GPU for verl}
    fixes:
      - for: verl.too-few-gpus
        text: Stop the old Ray cluster, which may hold the GPUs or have started without them, and start Ray where nvidia-smi shows them.
        command: ray stop; nvidia-smi -L; ray start --head --num-gpus "$(nvidia-smi -L | wc -l)"

  - extends: launch.bad-arguments
    proved_by:
      - {signal: verl.batch-not-divisible, title: verl's batch or parallel sizes do not fit the number of GPUs}
    fixes:
      - for: verl.batch-not-divisible
        text: >-
          Make data.train_batch_size times actor_rollout_ref.rollout.n a multiple of the number of GPUs, and
          ppo_mini_batch_size a multiple of the micro batch. The parallel sizes must divide the number of GPUs too.

fixes:
  - replaces: batch-size
    text: Lower the micro batch for each GPU. The size of an update stays the same.
    command: actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu=1 actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu=1
  - replaces: [batch-size, serving-share]
    text: Leave the trainer more of each GPU, and move its state to host memory during rollouts. Steps get slower.
    command: >-
      actor_rollout_ref.rollout.gpu_memory_utilization=0.4 actor_rollout_ref.actor.fsdp_config.param_offload=True
      actor_rollout_ref.actor.fsdp_config.optimizer_offload=True
  - replaces: serving-memory
    text: Give the rollout engine more of each GPU, or split it over more GPUs with rollout.tensor_model_parallel_size.
    command: actor_rollout_ref.rollout.gpu_memory_utilization=0.7
  - replaces: [expandable-segments, shard-state, max-restarts, shorter-timeout]
  - replaces: collective-timeout
    text: Raise the timeout, which is 600 seconds by default. Ranks wait that long for the slowest rollout or checkpoint.
    command: actor_rollout_ref.nccl_timeout=3600
  - replaces: host-memory
    text: >-
      Give the nodes more host memory, turn param_offload and optimizer_offload off, or lower
      data.dataloader_num_workers. If memory grows with each step, look for a leak in the reward function.
  - replaces: launch-blocking
    text: Run the rollouts without CUDA graphs, and have the workers launch kernels one by one. That is slow, but shows the kernel that failed.
    command: CUDA_LAUNCH_BLOCKING=1 python -m verl.trainer.main_ppo ... actor_rollout_ref.rollout.enforce_eager=True
  - replaces: disable-p2p
    text: Before Ray starts, have data go between GPUs through host memory. That costs little on PCIe cards and much with NVLink.
    command: export NCCL_P2P_DISABLE=1
    run_on: all
  - replaces: [socket-interface, gloo-interface]
    text: On each node, name the interface that leads to the others, before `ray start`.
    command: export GLOO_SOCKET_IFNAME=INTERFACE NCCL_SOCKET_IFNAME=INTERFACE
    run_on: all
  - replaces: processes-per-node
    text: Set trainer.n_gpus_per_node to the number of GPUs that this shows, and do not use CUDA while your reward or model module is imported.
    command: python -c 'import torch; print(torch.cuda.device_count())'
  - replaces: loader-workers
    text: Use fewer data loader workers, each of which holds its own copy of the data.
    command: data.dataloader_num_workers=0
  - replaces: more-workers
    text: Load with more workers, which prepare batches while the rank computes. Each needs a core and memory of its own.
    command: data.dataloader_num_workers={{workers|4}}
