framework: megatron
name: Megatron
reference: https://github.com/NVIDIA/Megatron-LM/tree/main/megatron  # read in 2.6, Core 0.6, 0.8 and 0.19
wraps: [deepspeed]
recognised_by:
  paths: [/megatron/core/, /megatron/training, /megatron/initialize.py, /megatron/arguments.py, /megatron/data/, /megatron/model/, /megatron/checkpointing.py]
  signals: [megatron.running, megatron.compiling, megatron.overlap-needs-mpi, megatron.sizes-do-not-divide, megatron.batch-not-divisible, megatron.index-missing, megatron.bad-number, megatron.connections-setting]
  imports: [megatron]
  commands: [pretrain_gpt.py, pretrain_bert.py, pretrain_t5.py, pretrain_mamba.py]

calls:
  - frames: [megatron/training/initialize.py:_compile_dependencies, megatron/initialize.py:_compile_dependencies]
    call: initialize_megatron
    activity: start
    doing: compiling Megatron's dataset helpers and kernels
  - frames: [megatron/training/initialize.py:_initialize_distributed, megatron/initialize.py:_initialize_distributed, megatron/core/parallel_state.py:initialize_model_parallel]
    call: initialize_model_parallel
    activity: start
    doing: making Megatron's process groups
  - frames:
      - megatron/training/training.py:build_train_valid_test_data_loaders
      - megatron/training.py:build_train_valid_test_data_loaders
      - megatron/training.py:build_train_valid_test_data_iterators
      - datasets/blended_megatron_dataset_builder.py:build
    call: BlendedMegatronDatasetBuilder.build
    activity: data
    doing: building the datasets' indices
  - frames: [megatron/training/checkpointing.py:save_checkpoint, megatron/checkpointing.py:save_checkpoint, dist_checkpointing/serialization.py:save]
    call: save_checkpoint
    activity: save
    doing: saving a checkpoint
  - frames: [megatron/training/checkpointing.py:load_checkpoint, megatron/checkpointing.py:load_checkpoint, dist_checkpointing/serialization.py:load]
    call: load_checkpoint
    activity: load
    doing: loading a checkpoint
  - frames: [megatron/training/training.py:evaluate, megatron/training.py:evaluate]
    call: evaluate
    activity: evaluate
    doing: evaluating
  - frames: [megatron/training/training.py:training_log, megatron/training.py:training_log]
    call: training_log
    activity: log
    doing: gathering timers and losses for the log
  - frames: [megatron/training/training.py:train_step, megatron/training.py:train_step]
    call: train_step
    activity: train
    doing: running a training step

signals:
  - name: megatron.running
    about: Megatron started
    contains: ["using world size: ", "initializing torch distributed ...", compiling dataset index builder, "time to initialize megatron"]
    pattern: '(?:.{0,1100}?using world size: (?P<world_size>\d+), data)?'
    types: {world_size: int}
    fires_on:
      - "using world size: 16, data-parallel size: 2, context-parallel size: 1"
      - "> initializing torch distributed ..."
      - "> compiling dataset index builder ..."
      - "time to initialize megatron (seconds): 12.5"
    silent_on: ["world size: 16"]

  - name: megatron.sizes-do-not-divide
    about: the parallel sizes do not divide the number of ranks
    role: failure
    contains: ["world size (", "world_size (", "data_parallel_size ("]
    pattern: '(?:world[ _]size \((?P<ranks>\d+)\)|data_parallel_size \(\d+\)) is not divisible by'
    types: {ranks: int}
    fires_on:
      - "AssertionError: world size (8) is not divisible by total_model_size (total_model_size=16)"
      - "RuntimeError: world_size (8) is not divisible by 16"
      - "RuntimeError: data_parallel_size (2) is not divisible by expert_model_parallel_size"
    silent_on: ['f"world_size ({world_size}) is not divisible by {model_size}"']

  - name: megatron.batch-not-divisible
    about: the global batch cannot be shared evenly among the data-parallel ranks
    role: failure
    contains: [is not divisible by micro batch size]
    pattern: 'batch size \((?P<batch>\d+)\) is not divisible by micro batch size \((?P<micro>\d+)\) times data parallel size \((?P<copies>\d+)\)'
    types: {batch: int, micro: int, copies: int}
    fires_on: ["AssertionError: global batch size (12) is not divisible by micro batch size (2) times data parallel size (4)"]
    silent_on: ["'global batch size ({}) is not divisible by micro batch size ({})'"]

  - name: megatron.model-not-divisible
    about: the model's layers or heads cannot be shared evenly among the ranks
    role: failure
    contains:
      - divisible by the pipeline-model-parallel size
      - must be divisible pipeline model parallel size
      - must be divisible by pipeline_model_parallel_size
      - must be divisible by transformer_pipeline_model_parallel_size
      - layers per virtual pipeline stage
      - must be a multiple of tensor_model_parallel_size
    pattern: 'Error: '
    fires_on:
      - "AssertionError: Number of layers should be divisible by the pipeline-model-parallel size"
      - "AssertionError: number of layers of the model must be divisible pipeline model parallel size"
      - "ValueError: num_layers: 61 must be divisible by pipeline_model_parallel_size 8"
      - "AssertionError: num_layers must be divisible by transformer_pipeline_model_parallel_size"
      - "AssertionError: number of layers per pipeline stage must be divisible number of layers per virtual pipeline stage"
      - "ValueError: num_query_groups (4) must be a multiple of tensor_model_parallel_size (8)."
    silent_on: ["number of layers per virtual pipeline stage: 2"]

  - name: megatron.index-missing
    about: a rank cannot find the dataset index that rank 0 built
    role: failure
    contains: [document_index.npy, sample_index.npy, shuffle_index.npy, dataset_index.npy, _doc_idx.npy, _sample_idx.npy, _shuffle_idx.npy]
    pattern: 'No such file or directory'
    fires_on:
      - "FileNotFoundError: [Errno 2] No such file or directory: 'data/cache/GPTDataset_indices/0a1b-GPTDataset-train-document_index.npy'"
      - "FileNotFoundError: [Errno 2] No such file or directory: 'cache/0a1b-GPTDataset-sample_index.npy'"
      - "FileNotFoundError: [Errno 2] No such file or directory: 'cache/0a1b-GPTDataset-shuffle_index.npy'"
      - "FileNotFoundError: [Errno 2] No such file or directory: 'cache/0a1b-BlendedDataset-dataset_index.npy'"
      - "FileNotFoundError: [Errno 2] No such file or directory: 'index-cache/0a1b_doc_idx.npy'"
      - "FileNotFoundError: [Errno 2] No such file or directory: 'index-cache/0a1b_sample_idx.npy'"
      - "FileNotFoundError: [Errno 2] No such file or directory: 'index-cache/0a1b_shuffle_idx.npy'"
    silent_on: ["Load the document index from 0a1b-GPTDataset-train-document_index.npy"]

  - name: megatron.cache-not-writable
    about: rank 0 could not write the dataset's index
    role: failure
    contains: [Failed to write dataset materials to the data cache]
    unless: '^\s*f?"'
    fires_on: ["Exception: Failed to write dataset materials to the data cache directory. Please supply a directory to which you have write access"]
    silent_on: ["Build and save the GPTDataset train indices"]

  - name: megatron.helpers-missing
    about: Megatron's compiled dataset helpers are not there
    role: failure
    contains:
      - Failed to compile the C++ dataset helper
      - Making C++ dataset helpers module failed
      - "No module named 'megatron.core.datasets.helpers"
      - "cannot import name 'helpers' from 'megatron"
    fires_on:
      - "ERROR:megatron.core.datasets.utils:Failed to compile the C++ dataset helper functions"
      - "Making C++ dataset helpers module failed, exiting."
      - "ModuleNotFoundError: No module named 'megatron.core.datasets.helpers_cpp'"
      - "ImportError: cannot import name 'helpers' from 'megatron.data'"
    silent_on: [">>> done with dataset index builder. Compilation time: 0.1 seconds"]

  - name: megatron.build-lock
    about: the ranks got in each other's way while they compiled Megatron's kernels
    role: failure
    contains: [fused_kernels/build/lock]
    pattern: 'Error'
    fires_on: ["FileNotFoundError: [Errno 2] No such file or directory: '/src/megatron/fused_kernels/build/lock'"]
    silent_on: ["rm megatron/fused_kernels/build/lock"]

  - name: megatron.apex-missing
    about: Megatron needs Apex's compiled extensions, which are not installed
    role: failure
    contains: [fused_weight_gradient_mlp_cuda, "No module named 'amp_C'", "No module named 'fused_layer_norm_cuda'", "No module named 'scaled_"]
    pattern: 'Error: '
    unless: 'warn'
    fires_on:
      - "RuntimeError: ColumnParallelLinear was called with gradient_accumulation_fusion set to True but the custom CUDA extension fused_weight_gradient_mlp_cuda module is not found."
      - "ModuleNotFoundError: No module named 'amp_C'"
      - "ModuleNotFoundError: No module named 'fused_layer_norm_cuda'"
      - "ModuleNotFoundError: No module named 'scaled_upper_triang_masked_softmax_cuda'"
    silent_on: ["    import fused_weight_gradient_mlp_cuda"]

  - name: megatron.bad-number
    about: the loss or a gradient became NaN or infinite
    role: failure
    contains: [found NaN in local, found Inf in local]
    pattern: 'Rank (?P<own>\d{1,7})[:,] (?:found|node)|found (?:NaN|Inf) in local'
    types: {own: int}
    unless: '^\s*(?:message=|f?["''])'
    fires_on:
      - "AssertionError: Rank 3: found NaN in local forward loss calculation. Device: 3, node: gpu-1"
      - "RuntimeError: Rank 3, node gpu-1, device 3, iteration 12: Unexpected result inf (message='found Inf in local grad norm for bucket #0')"
    silent_on: ["number of nan iterations:   0"]

  - name: megatron.gradients-missing
    about: some parameters of a bucket got no gradient
    role: failure
    contains: [Communication call has not been issued for this bucket]
    unless: '^\s*f?["'']'
    fires_on: ["AssertionError: Communication call has not been issued for this bucket (3/5 params have grad available)"]
    silent_on: ["Number of buckets for gradient all-reduce / reduce-scatter: 5"]

  - name: megatron.gradients-twice
    about: a bucket's gradients were ready twice in one step
    role: failure
    contains: [Should not have multiple communication calls, Cannot set grad twice]
    pattern: 'Error: '
    fires_on: ["AssertionError: Should not have multiple communication calls outstanding at once", "AssertionError: Cannot set grad twice"]
    silent_on: ["    assert param not in self.params_with_grad, 'Cannot set grad twice'"]

  - name: megatron.checkpoint-layout
    about: the checkpoint was saved with other sizes than this run has
    role: failure
    contains: [mismatch after resume, "value from checkpoint (", Global shape mismatch for loaded]
    pattern: '(?:Error|Exception): '
    fires_on:
      - "RuntimeError: (TP, PP) mismatch after resume ((2, 1) vs (4, 1) from checkpoint): not supported for DistributedOptimizer"
      - "AssertionError: tensor_model_parallel_size value from checkpoint (4) is not equal to the input argument value (2)."
      - "CheckpointingException: Global shape mismatch for loaded (torch.Size([512, 64])) and expected ((256, 64)) tensor for key w"
    silent_on: ["(TP, PP) mismatch after resume ((2, 1) vs (4, 1) from checkpoint): RNG state will be ignored"]

  - name: megatron.groups-missing
    about: Megatron's parallel groups were used before they were made
    role: failure
    contains: [model parallel group is not initialized, context parallel combined is not initialized, "cuda rng state model-parallel-rng is not added"]
    pattern: '(?:Error|Exception): '
    fires_on:
      - "AssertionError: tensor model parallel group is not initialized"
      - "AssertionError: data parallel group with context parallel combined is not initialized"
      - "Exception: cuda rng state model-parallel-rng is not added"
    silent_on: ["    assert group is not None, 'tensor model parallel group is not initialized'"]

  - name: megatron.compiling
    about: Megatron began to compile its kernels
    contains: [compiling and loading fused kernels]
    unless: 'done with'
    fires_on: ["> compiling and loading fused kernels ..."]
    silent_on: [">>> done with compiling and loading fused kernels. Compilation time: 2.1 seconds"]

  - name: megatron.compiled
    about: Megatron had compiled its kernels
    contains: [done with compiling and loading fused kernels]
    fires_on: [">>> done with compiling and loading fused kernels. Compilation time: 2.1 seconds"]
    silent_on: ["> compiling and loading fused kernels ..."]

  - name: megatron.no-multicast
    about: the GPUs or the driver lack the multicast that tensor-parallel overlap uses
    role: failure
    reference: https://github.com/NVIDIA/TransformerEngine/issues/985
    contains: [does not support comm+GEMM overlap with CUDA Multicast]
    fires_on: ["AssertionError: CUDA device, driver and/or toolkit version does not support comm+GEMM overlap with CUDA Multicast."]
    silent_on: ["tp_comm_overlap ................. True"]

  - name: megatron.overlap-needs-mpi
    about: this Transformer Engine sets up tensor-parallel overlap through MPI
    contains: [supports only MPI bootstrap backend]
    fires_on: ["UserWarning: Transformer Engine v1.5.0 supports only MPI bootstrap backend."]
    silent_on: ["tp_comm_bootstrap_backend ....... nccl"]

  - name: megatron.connections-setting
    about: Megatron refuses the value of CUDA_DEVICE_MAX_CONNECTIONS
    role: failure
    reference: https://github.com/NVIDIA/Megatron-LM/blob/main/megatron/training/arguments.py
    contains: [CUDA_DEVICE_MAX_CONNECTIONS]
    pattern: 'Error: (?:(?P<sharding>FSDP) )?.{0,200}?requires? (?:setting the environment variable )?CUDA_DEVICE_MAX_CONNECTIONS'
    fires_on:
      - "RuntimeError: Using sequence parallelism requires setting the environment variable CUDA_DEVICE_MAX_CONNECTIONS to 1"
      - "AssertionError: FSDP requires CUDA_DEVICE_MAX_CONNECTIONS > 1 or unset."
    silent_on: ["UserWarning: it is recommended to set the environment variable CUDA_DEVICE_MAX_CONNECTIONS to 1 for maximum speedup"]

causes:
  - extends: host.nccl-config
    suggested_by:
      - signal: megatron.connections-setting
        weight: 90
        title: CUDA_DEVICE_MAX_CONNECTIONS does not suit Megatron's parallelism
        explanation: Megatron checks this variable as it starts. Tensor, context and sequence parallelism want 1, and FSDP wants more.
    fixes:
      - for: megatron.connections-setting
        if: {where: {sharding: {known: false}}}
        text: Set it to 1 before the launcher starts.
        command: export CUDA_DEVICE_MAX_CONNECTIONS=1
        run_on: all
      - for: megatron.connections-setting
        if: {where: {sharding: FSDP}}
        text: Remove the line that sets it to 1, which many of Megatron's example scripts have.
        command: unset CUDA_DEVICE_MAX_CONNECTIONS
        run_on: all

  - extends: launch.bad-arguments
    proved_by:
      - signal: megatron.sizes-do-not-divide
        title: "Megatron's parallel sizes do not divide the job's{? {{ranks}}?} ranks"
        explanation: The number of ranks must be a multiple of the tensor, pipeline and context parallel sizes multiplied, and of the expert sizes likewise.
      - signal: megatron.batch-not-divisible
        title: A global batch of {{batch}} cannot be made of micro batches of {{micro}} on {{copies}} data-parallel ranks
        explanation: Every data-parallel rank must get the same whole number of micro batches.
      - signal: megatron.model-not-divisible
        title: The model cannot be split with these parallel sizes
        explanation: Each pipeline stage gets the same number of layers, and each tensor-parallel rank the same number of heads and query groups.
      - signal: megatron.checkpoint-layout
        title: The checkpoint was saved with other parallel or model sizes than this run has
        explanation: Only the torch_dist format can be split anew when it is loaded, and its optimizer state only if it was saved for that.
    fixes:
      - for: megatron.sizes-do-not-divide
        text: >-
          Lower --tensor-model-parallel-size, --pipeline-model-parallel-size or --context-parallel-size until their
          product divides {{ranks|the number of ranks}}.
      - for: megatron.sizes-do-not-divide
        text: If you meant to have more ranks, check that torchrun's --nnodes and --nproc_per_node count all nodes and GPUs.
      - for: megatron.batch-not-divisible
        text: Make --global-batch-size a multiple of {{micro}} times {{copies}}, or lower --micro-batch-size.
      - for: megatron.model-not-divisible
        text: >-
          Choose a --pipeline-model-parallel-size that divides --num-layers, and a --tensor-model-parallel-size that divides
          --num-attention-heads and --num-query-groups.
      - for: megatron.model-not-divisible
        text: For an odd number of layers, give the first stage fewer with --decoder-first-pipeline-num-layers.
      - for: megatron.checkpoint-layout
        text: Resume with the same parallel sizes and vocabulary padding as the run that saved it, or convert it with tools/checkpoint/convert.py.
      - for: megatron.checkpoint-layout
        text: Or load only the weights of a torch_dist checkpoint. The optimizer then starts afresh.
        command: --no-load-optim --no-load-rng

  - extends: host.disk
    suggested_by:
      - signal: megatron.index-missing
        weight: 90
        blame: reporter
        title: The nodes do not share the folder of Megatron's dataset indices
        explanation: Only rank 0 builds the indices. The other nodes expect to read them from the same path, which needs a shared file system.
      - {signal: megatron.cache-not-writable, weight: 90, title: Megatron cannot write the dataset's indices beside the data}
      - signal: megatron.build-lock
        weight: 75
        title: The ranks got in each other's way while they compiled Megatron's kernels
        explanation: All nodes build in one folder of the source tree, and a lock file there does not work across a network file system.
    fixes:
      - for: [megatron.index-missing, megatron.cache-not-writable]
        text: Keep the indices in a writable shared folder that every node mounts at the same path.
        command: --data-cache-path /mnt/shared/megatron-cache
      - for: megatron.index-missing
        text: >-
          Without shared storage, copy the cache folder from the first node to the others, and start again with the same
          arguments. If it is shared already, it was slow to show the new files, and a restart finds them.
      - for: megatron.build-lock
        text: Delete the build folder, and run once on a single GPU to compile the kernels before the real job.
        command: rm -r megatron/fused_kernels/build
    next:
      - for: megatron.index-missing
        text: On each node, list the folder of the indices, and see whether its file system is shared.
        command: ls -lA CACHE_FOLDER; df -T CACHE_FOLDER

  - extends: host.version-mismatch
    suggested_by:
      - signal: megatron.helpers-missing
        weight: 75
        blame: reporter-node
        title: Megatron's dataset helpers are not compiled for this Python
        explanation: Rank 0 compiles them with make, g++ and pybind11. Nodes with their own copy of the source do not get the result.
      - {signal: megatron.apex-missing, weight: 90, title: "Megatron needs Apex's compiled extensions, which are not installed"}
      - signal: megatron.no-multicast
        weight: 90
        title: --tp-comm-overlap needs CUDA multicast, which these GPUs or this driver lack
      - signal: megatron.overlap-needs-mpi
        if: {signal: job.failed, none: [{signal: job.trained}]}
        weight: 60
        title: With this Transformer Engine, --tp-comm-overlap works only in a job that MPI started
    fixes:
      - for: megatron.helpers-missing
        text: Compile them in the job's environment, on every node that has its own copy. Older trees keep them in megatron/data.
        command: pip install pybind11 && make -C megatron/core/datasets
        run_on: all
      - for: megatron.apex-missing
        text: Do without the fused kernels, at some cost in speed.
        command: --no-gradient-accumulation-fusion --no-masked-softmax-fusion --no-persist-layer-norm
      - for: megatron.apex-missing
        text: Or use NVIDIA's PyTorch image, or build NVIDIA/apex from its source with --cpp_ext and --cuda_ext. The package named apex on PyPI is another project.
      - for: megatron.no-multicast
        text: Have Transformer Engine share its buffers by CUDA IPC instead.
        command: export UB_SKIPMC=1
      - for: megatron.overlap-needs-mpi
        text: Upgrade Transformer Engine, whose later releases need no MPI, or start the ranks with `srun --mpi=pmix` or mpirun.
      - for: [megatron.no-multicast, megatron.overlap-needs-mpi]
        text: Or leave out --tp-comm-overlap, which makes steps somewhat slower.

  - extends: job.user-exception
    suggested_by:
      - signal: megatron.bad-number
        where: {own: {known: true}}
        weight: 60
        blame: own
        title: The loss or a gradient became NaN or infinite
        explanation: Megatron stops at the first such value. If the same step fails again on other nodes, it is the data or the settings. If not, it is a GPU.
      - signal: megatron.bad-number
        weight: 60
        blame: reporter
        title: The loss or a gradient became NaN or infinite
        explanation: Megatron stops at the first such value. If the same step fails again on other nodes, it is the data or the settings. If not, it is a GPU.
    fixes:
      - for: megatron.bad-number
        text: Use --bf16 in place of --fp16, lower the learning rate, and look for a batch whose loss mask is all zero.
      - for: megatron.bad-number
        text: If it happens at the first step, try another attention kernel, and turn FP8 off.
        command: export NVTE_FUSED_ATTN=0

  - extends: gpu.hardware
    suggested_by:
      - {signal: megatron.bad-number, where: {trained: true}, weight: 30, blame: reporter-node, title: A GPU may be computing wrong values}

  - extends: job.unused-parameters
    suggested_by:
      - {signal: megatron.gradients-missing, weight: 90}
    fixes:
      - for: megatron.gradients-missing
        text: Leave out --overlap-grad-reduce and --overlap-param-gather, which need a gradient for every parameter. Steps get somewhat slower.
      - for: megatron.gradients-missing
        text: Or set requires_grad=False on the parameters that the loss does not use, before the model is wrapped.

  - extends: job.gradient-hooks
    suggested_by:
      - {signal: megatron.gradients-twice, weight: 75}
    fixes:
      - for: megatron.gradients-twice
        text: Leave out --overlap-grad-reduce, which expects each parameter's gradient once in a step. Steps get somewhat slower.

  - extends: launch.process-group-misuse
    proved_by:
      - {signal: megatron.groups-missing, if: {signal: framework.megatron}, title: Megatron's parallel groups were used before they were made}
    fixes:
      - for: megatron.groups-missing
        text: Make the groups and seed their generators after init_process_group, and before you build the model or the datasets.
        command: parallel_state.initialize_model_parallel(tp, pp); tensor_parallel.model_parallel_cuda_manual_seed(seed)

  - extends: job.slow-rank
    suggested_by:
      - signal: megatron.compiling
        if: {signal: [ticket.hangs, watchdog.timeout], none: [{signal: [megatron.compiled, job.trained]}]}
        weight: 60
        severity: error
        title: The job is stuck where Megatron compiles its kernels
        explanation: A lock file that a killed run left behind makes the compiler wait for ever. The job's first barrier is also here, so a network fault looks the same.
    fixes:
      - for: megatron.compiling
        text: Delete the build folder with its stale lock file, and start again. Newer trees keep it in megatron/legacy.
        command: rm -r megatron/fused_kernels/build
      - for: megatron.compiling
        text: If it hangs there again, test the collectives between these nodes and GPUs.
        command: "{{probe}}"

  - extends: job.native-crash
    fixes:
      - if: {signal: megatron.overlap-needs-mpi}
        text: Leave out --tp-comm-overlap, or upgrade Transformer Engine. This release of it crashes in a job that MPI did not start.

fixes:
  - replaces: batch-size
    text: Use a micro batch of 1, and recompute activations in the backward pass, which costs about a third more time.
    command: --micro-batch-size 1 --recompute-granularity full --recompute-method uniform --recompute-num-layers 1
  - replaces: shard-state
    text: Shard the optimizer's state. If that is not enough, raise --tensor-model-parallel-size or --pipeline-model-parallel-size.
    command: --use-distributed-optimizer
  - replaces: load-on-cpu
    text: Loading the optimizer's state needs more memory than training does. Resume without it, and the optimizer starts afresh.
    command: --no-load-optim
  - replaces: [collective-timeout, init-timeout]
    text: Raise Megatron's timeout, which is 10 minutes by default.
    command: --distributed-timeout-minutes 120
  - replaces: shorter-timeout
    text: Shorten Megatron's timeout, since the survivors notice the loss only when it expires.
    command: --distributed-timeout-minutes 3
  - replaces: avoid-long-work
    text: >-
      Better, build the dataset indices in a small job beforehand with the same --data-cache-path, and save with
      --ckpt-format torch_dist --async-save.
  - replaces: loader-workers
    text: Load data in the main process, which is slower.
    command: --num-workers 0
  - replaces: resume
    text: Resume with --load, and have Megatron save and leave before the time limit (--exit-duration-in-mins) or on SIGTERM.
    command: --exit-signal-handler
  - replaces: [find-unused, static-graph, join]
  - replaces: more-workers
    text: Load with more workers, which prepare batches while the rank computes. Each needs a core and memory of its own.
    command: --num-workers {{workers|4}}
  - replaces: collect-together
    text: Have all ranks collect at the same steps, and at no others.
    command: --manual-gc --manual-gc-interval 100
