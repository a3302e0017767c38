framework: openmmlab
name: OpenMMLab
reference:
  - https://github.com/open-mmlab/mmengine/tree/main/mmengine  # read in 0.10.7
  - https://github.com/open-mmlab/mmcv/tree/v1.7.2/mmcv
wraps: [deepspeed]
recognised_by:
  paths: [/mmengine/, /mmcv/, /mmdet/, /mmdet3d/, /mmseg/, /mmpose/, /mmrotate/, /mmaction/, /mmpretrain/, /mmyolo/, /mmocr/]
  signals: [openmmlab.*]
  imports: [mmengine, mmcv, mmdet, mmseg]
  commands: [dist_train.sh, dist_test.sh, slurm_train.sh, mim train]

calls:
  - frames: [mmengine/dist/utils.py:init_dist, mmcv/runner/dist_utils.py:init_dist, mmengine/dist/dist.py:sync_random_seed]
    call: init_dist
    activity: start
    doing: connecting the ranks
  - frames: [mmengine/runner/runner.py:build_dataloader]
    call: Runner.build_dataloader
    activity: data
    doing: loading the annotations
  - frames:
      - mmengine/evaluator/evaluator.py:evaluate
      - mmengine/dist/dist.py:collect_results
      - mmcv/runner/hooks/evaluation.py:_do_evaluate
      - evaluation/eval_hooks.py:_do_evaluate
      - apis/test.py:multi_gpu_test
    call: evaluate
    activity: evaluate
    doing: collecting and scoring the validation results
  - frames: [mmengine/hooks/checkpoint_hook.py:_save_checkpoint, mmcv/runner/hooks/checkpoint.py:_save_checkpoint]
    call: CheckpointHook
    activity: save
    doing: saving a checkpoint
  - frames: [mmengine/runner/runner.py:load_or_resume]
    call: Runner.load_or_resume
    activity: load
    doing: loading a checkpoint
  - frames: [mmcv/runner/hooks/logger/text.py:_get_max_memory, detectors/base.py:_parse_losses, segmentors/base.py:_parse_losses]
    call: _parse_losses
    activity: log
    doing: averaging the losses for the log
  - frames: [mmengine/model/wrappers/distributed.py:train_step, mmcv/parallel/distributed.py:train_step]
    call: train_step
    activity: train
    doing: running a training step

signals:
  - name: openmmlab.running
    about: an OpenMMLab runner started
    contains: [" - mmengine - ", " - mmdet - ", " - mmseg - ", " - mmcv - ", " - mmrotate - ", " - mmpose - ", MMDistributedDataParallel]
    fires_on:
      - "01/02 10:00:00 - mmengine - INFO - Epoch(train) [1][50/500]"
      - "x - mmdet - INFO - Start running"
      - "x - mmseg - INFO - Start running"
      - "x - mmcv - INFO - Reducer buckets have been rebuilt in this iteration."
      - "x - mmrotate - INFO - Start running"
      - "x - mmpose - INFO - Start running"
      - "model = MMDistributedDataParallel(model.cuda())"
    silent_on: ["pip install mmengine"]

  - name: openmmlab.results-not-shared
    about: rank 0 cannot read the validation results of another rank
    role: failure
    contains: [is not an shared directory for rank, .dist_test/, .eval_hook/]
    pattern: 'shared directory for rank \d|No such file or directory: \S{0,300}part_\d+\.pkl'
    fires_on:
      - "FileNotFoundError: .dist_test/tmpab12 is not an shared directory for rank 8, please make sure"
      - "FileNotFoundError: [Errno 2] No such file or directory: 'work_dirs/a/.eval_hook/part_8.pkl'"
    silent_on: ["removing .dist_test/tmpab12"]

  - name: openmmlab.losses-differ
    about: the ranks returned different sets of losses
    role: failure
    contains: [loss log variables are different across GPUs]
    unless: '^\s*(?:assert |["''])'
    fires_on: ["AssertionError: loss log variables are different across GPUs!"]
    silent_on: ["    'loss log variables are different across GPUs!\\n' + message"]

  - name: openmmlab.packages-differ
    about: the installed mmcv or mmengine does not fit the project or torch
    role: failure
    contains: [is used but incompatible, "No module named 'mmcv._ext'", "No module named 'mmcv.runner'", "No module named 'mmcv.parallel'", "cannot import name 'Config' from 'mmcv'"]
    unless: '^\s*f?["'']'
    fires_on:
      - "AssertionError: MMCV==2.2.0 is used but incompatible. Please install mmcv>=2.0.0rc4, <2.2.0."
      - "ModuleNotFoundError: No module named 'mmcv._ext'"
      - "ModuleNotFoundError: No module named 'mmcv.runner'"
      - "ModuleNotFoundError: No module named 'mmcv.parallel'"
      - "ImportError: cannot import name 'Config' from 'mmcv'"
    silent_on: ["MMCV: 2.1.0"]

causes:
  - extends: host.disk
    suggested_by:
      - signal: openmmlab.results-not-shared
        weight: 90
        title: The nodes do not share the folder through which validation results are collected
        explanation: Each rank writes its results to a file, and rank 0 reads them all. With several nodes that needs a shared file system.
    fixes:
      - for: openmmlab.results-not-shared
        text: Collect the results through the GPUs, which needs no shared folder. With mmcv 1.x, set evaluation = dict(gpu_collect=True) instead.
        command: --cfg-options val_evaluator.collect_device=gpu test_evaluator.collect_device=gpu
      - for: openmmlab.results-not-shared
        text: Or start the job from a shared folder that every node mounts at the same path, and keep work_dir there too.
    next:
      - for: openmmlab.results-not-shared
        text: On each node, list the folder that the job starts in, and see whether its file system is shared.
        command: ls -lA .; df -T .

  - extends: job.collective-mismatch
    suggested_by:
      - signal: openmmlab.losses-differ
        weight: 90
        title: The ranks returned different sets of losses
        explanation: Every entry of the loss dict is averaged over all ranks. A head leaves one out when its batch has no ground truth or no positive sample.
    fixes:
      - for: openmmlab.losses-differ
        text: Return the same keys on every step. Where a loss does not apply, return a zero that depends on the head's output.
        command: losses["loss_bbox"] = bbox_pred.sum() * 0
      - for: openmmlab.losses-differ
        text: Or leave out images without annotations with filter_empty_gt=True in the training dataset's config, and check its classes.
      - text: Make every head return the same loss keys on all ranks, also for a batch without positive samples. Where a loss does not apply, return a zero that depends on the head's output.
        command: losses["loss_bbox"] = bbox_pred.sum() * 0
        if: {signal: [account.hang, ticket.hangs], none: [{signal: [ticket.when-saving, ticket.when-evaluating]}]}

  - extends: host.version-mismatch
    suggested_by:
      - {signal: openmmlab.packages-differ, weight: 90, title: The installed mmcv or mmengine does not fit this project}
    fixes:
      - for: openmmlab.packages-differ
        text: >-
          Install one mmcv, within the range that the project names, and built for this torch. Projects that import
          mmcv.runner need mmcv-full 1.x in its place.
        command: pip uninstall -y mmcv mmcv-full mmcv-lite; pip install openmim; mim install 'mmcv>=2.0.0,<2.2.0'

  - extends: launch.env-missing
    fixes:
      - for: group.env-key-error
        text: Match --launcher to how the job starts. dist_train.sh uses pytorch, slurm_train.sh uses slurm, and plain python needs none.
        command: bash tools/dist_train.sh CONFIG {{procs_per_node|GPUS}}

  - extends: launch.process-group-misuse
    fixes:
      - for: group.not-initialized
        text: SyncBN works only in a distributed job. For one GPU, change it to BN in the config.
        command: norm_cfg = dict(type='BN', requires_grad=True)
      - for: group.not-initialized
        text: Or start even a single GPU through the launcher.
        command: bash tools/dist_train.sh CONFIG 1

fixes:
  - replaces: find-unused
    text: >-
      If they are used only on some steps, add this line at the top level of the config, or to model_wrapper_cfg if the
      config has one. It costs a walk over the graph on every step.
    command: find_unused_parameters = True
  - replaces: non-reentrant
    text: Set with_cp=False in the model's config, which needs more memory, or remove find_unused_parameters. The two do not work together.
  - replaces: static-graph
    text: If every step uses the same parameters, keep with_cp and declare the graph static. This needs mmengine.
    command: model_wrapper_cfg = dict(type='MMDistributedDataParallel', static_graph=True)
  - replaces: [collective-timeout, init-timeout]
    text: Raise the timeout in the config. Rank 0 scores the validation results alone while the others wait.
    command: env_cfg = dict(dist_cfg=dict(backend='nccl', timeout=10800))
  - replaces: batch-size
    text: Lower the batch for each GPU (data.samples_per_gpu with mmcv 1.x), and accumulate gradients to keep the total. --amp saves more.
    command: --cfg-options train_dataloader.batch_size=1 optim_wrapper.accumulative_counts=2
  - replaces: loader-workers
    text: Load data in the main process, which is slower. With mmcv 1.x the key is data.workers_per_gpu.
    command: --cfg-options train_dataloader.num_workers=0 train_dataloader.persistent_workers=False
  - replaces: loader-spawn
    text: Start the loader's workers with spawn, in the config.
    command: env_cfg = dict(mp_cfg=dict(mp_start_method='spawn', opencv_num_threads=0))
  - replaces: master-port
    text: Give this job a port of its own. With slurm_train.sh, set MASTER_PORT instead.
    command: PORT=29617 bash tools/dist_train.sh CONFIG {{procs_per_node|GPUS}}
  - replaces: [master-address, node-rank, node-count]
    text: Run this once on every node, with the first node's address and each node's own rank from 0.
    command: NNODES={{max_nodes|2}} NODE_RANK=THIS_NODE MASTER_ADDR=NODE0_ADDRESS PORT=29500 bash tools/dist_train.sh CONFIG {{procs_per_node|GPUS}}
  - replaces: use-launcher
    text: Start the job with the project's script, even for one GPU.
    command: bash tools/dist_train.sh CONFIG {{procs_per_node|1}}
  - replaces: use-gloo
    text: Use Gloo, which is slower than NCCL between GPUs. With mmcv 1.x the key is dist_params.
    command: env_cfg = dict(dist_cfg=dict(backend='gloo'))
  - replaces: processes-per-node
    text: Give dist_train.sh no more GPUs than this shows.
    command: python -c 'import torch; print(torch.cuda.device_count())'
  - replaces: resume
    text: Restart from the last checkpoint in work_dir. With mmcv 1.x the flag is --auto-resume.
    command: --resume
  - replaces: more-workers
    text: Load with more workers, each of which needs a core and memory of its own. With mmcv 1.x the key is data.workers_per_gpu.
    command: --cfg-options train_dataloader.num_workers={{workers|4}}
