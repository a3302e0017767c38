# PyTorch Lightning's Trainer, and Lightning Fabric.
framework: lightning
name: Lightning
reference: https://github.com/Lightning-AI/pytorch-lightning/tree/2.5.0/src/lightning
wraps: [deepspeed, fsdp]
recognised_by:
  paths: [/lightning/pytorch/, /pytorch_lightning/, /lightning/fabric/, /lightning_fabric/]
  signals: [lightning.*, exit.lightning]
  imports: [lightning, pytorch_lightning, lightning_fabric]
  commands: [fabric run, lightning run model]

calls:
  - frames: ["optimization/automatic.py:_training_step", "optimization/manual.py:advance", "optimization/optimizer_loop.py:_training_step"]
    call: training_step
    activity: train
    doing: running a training step
  - {frames: ["optimization/automatic.py:backward_fn", "optimization/optimizer_loop.py:backward_fn"], call: backward, activity: train, doing: reducing gradients}
  - {frames: ["fabric/fabric.py:backward"], call: fabric.backward, activity: train, doing: reducing gradients}
  - {frames: ["trainer/trainer.py:save_checkpoint"], call: trainer.save_checkpoint, activity: save, doing: saving a checkpoint}
  - frames:
      - callbacks/model_checkpoint.py:on_train_batch_end
      - callbacks/model_checkpoint.py:on_train_epoch_end
      - callbacks/model_checkpoint.py:on_validation_end
      - callbacks/model_checkpoint.py:_save_checkpoint
    call: ModelCheckpoint
    activity: save
    doing: saving a checkpoint
  - {frames: ["fabric/fabric.py:save"], call: fabric.save, activity: save, doing: saving a checkpoint}
  - {frames: ["fabric/fabric.py:load", "fabric/fabric.py:load_raw"], call: fabric.load, activity: load, doing: loading a checkpoint}
  - frames: ["checkpoint_connector.py:_restore_modules_and_callbacks", "checkpoint_connector.py:resume_end"]
    call: trainer.fit(ckpt_path=...)
    activity: load
    doing: loading a checkpoint
  - frames: ["core/module.py:log", "core/module.py:log_dict", "core/lightning.py:log", "logger_connector/result.py:_get_cache"]
    call: self.log
    activity: log
    doing: reducing a logged value over the ranks
  - {frames: ["core/module.py:all_gather", "core/lightning.py:all_gather"], call: self.all_gather, activity: gather, doing: gathering values}
  - {frames: ["fabric/fabric.py:all_gather"], call: fabric.all_gather, activity: gather, doing: gathering values}
  - {frames: ["fabric/fabric.py:all_reduce"], call: fabric.all_reduce, activity: gather, doing: reducing values}
  - {frames: ["fabric/fabric.py:broadcast"], call: fabric.broadcast, activity: gather, doing: broadcasting a value}
  - {frames: ["trainer/trainer.py:log_dir"], call: trainer.log_dir, activity: gather, doing: broadcasting the log folder's name}
  - {frames: ["callbacks/early_stopping.py:_run_early_stopping_check"], call: EarlyStopping, activity: gather, doing: agreeing on whether to stop}
  - {frames: ["trainer/trainer.py:validate"], call: trainer.validate, activity: evaluate, doing: validating}
  - {frames: ["trainer/trainer.py:test"], call: trainer.test, activity: evaluate, doing: testing}
  - {frames: ["trainer/trainer.py:predict"], call: trainer.predict, activity: evaluate, doing: predicting}
  - {frames: ["evaluation_loop.py:_evaluation_step", "evaluation_epoch_loop.py:_evaluation_step"], call: validation_step, activity: evaluate, doing: validating}
  - {frames: ["connectors/data_connector.py:prepare_data"], call: prepare_data, activity: data, doing: preparing data}
  - {frames: ["trainer/call.py:_call_setup_hook", "trainer/trainer.py:_call_setup_hook"], call: setup, activity: data, doing: preparing data}
  - {frames: ["utilities/data.py:has_len_all_ranks"], call: train_dataloader, activity: data, doing: making its data loaders}
  - {frames: ["fabric/fabric.py:rank_zero_first"], call: fabric.rank_zero_first, activity: data, doing: preparing data}
  - {frames: ["fabric/fabric.py:setup", "fabric/fabric.py:setup_module"], call: fabric.setup, activity: start, doing: wrapping the model}
  - {frames: ["strategies/ddp.py:setup", "callbacks/model_checkpoint.py:setup"], call: trainer.fit, activity: start, doing: setting up}
  - {frames: ["fabric/fabric.py:barrier"], call: fabric.barrier, activity: barrier, doing: waiting at a barrier}
  - {frames: ["strategies/ddp.py:barrier", "strategies/fsdp.py:barrier"], call: strategy.barrier, activity: barrier, doing: waiting at a barrier}
  - {frames: ["strategies/ddp.py:broadcast", "strategies/fsdp.py:broadcast"], call: strategy.broadcast, activity: gather, doing: broadcasting a value}

signals:
  - name: lightning.in-use
    about: the job uses Lightning
    contains: ["TPU available: ", "SLURM auto-requeueing enabled", "Multi-processing is handled by Slurm", " - CUDA_VISIBLE_DEVICES: [", "Sanity Checking DataLoader", "v_num=", "your LightningModule"]
    fires_on:
      - "TPU available: False, using: 0 TPU cores"
      - "SLURM auto-requeueing enabled. Setting signal handlers."
      - "Multi-processing is handled by Slurm."
      - "LOCAL_RANK: 1 - CUDA_VISIBLE_DEVICES: [0,1]"
      - "Sanity Checking DataLoader 0:   0%|          | 0/2 [00:00<?, ?it/s]"
      - "Epoch 3:  40%|####      | 40/100 [00:20<00:30,  2.00it/s, v_num=7]"
      - "RuntimeError: It looks like your LightningModule has parameters that were not used in producing the loss"
    silent_on: ["export CUDA_VISIBLE_DEVICES=0,1"]

  - name: lightning.member
    about: a Lightning process began to join
    contains: [", MEMBER: "]
    pattern: 'GLOBAL_RANK: \d+, MEMBER: (?P<member>\d+)/(?P<world_size>\d+)'
    types: {member: int, world_size: int}
    values: {launcher: lightning}
    fires_on: ["Initializing distributed: GLOBAL_RANK: 3, MEMBER: 4/16"]
    silent_on: ["LOCAL_RANK: 0 - CUDA_VISIBLE_DEVICES: [0,1]"]

  - name: lightning.all-registered
    about: all of Lightning's processes joined
    contains: ["processes registered. Starting"]
    fires_on: ["All distributed processes registered. Starting with 16 processes"]
    silent_on: ["distributed_backend=nccl"]

  - name: lightning.on-slurm
    about: Lightning found that Slurm started it
    contains: ["SLURM auto-requeueing enabled", "Multi-processing is handled by Slurm"]
    values: {scheduler: slurm}
    fires_on: ["SLURM auto-requeueing enabled. Setting signal handlers.", "Multi-processing is handled by Slurm."]
    silent_on: ["Slurm is not installed"]

  - name: lightning.srun-unused
    about: Lightning runs on a Slurm cluster, but not under srun
    contains: ["`srun` command is available on your system but is not used"]
    fires_on: ["The `srun` command is available on your system but is not used. HINT: If your intention is to run Lightning on SLURM"]
    silent_on: ["srun: command not found"]

  - name: lightning.devices-differ
    about: Lightning's `devices` is not Slurm's number of tasks on each node
    role: failure
    contains: ["in Lightning, but the number of tasks per node"]
    pattern: 'You set `devices=(?P<devices>\d+)`(?:.{0,120}--ntasks-per-node=(?P<tasks>\d+))?'
    types: {devices: int, tasks: int}
    values: {scheduler: slurm}
    fires_on: ["ValueError: You set `devices=8` in Lightning, but the number of tasks per node configured in SLURM `--ntasks-per-node=1` does not match."]
    silent_on: ['f"You set `devices={num_devices}` in Lightning, but the number of tasks per node configured in SLURM"']

  - name: lightning.nodes-differ
    about: Lightning's `num_nodes` is not Slurm's number of nodes
    role: failure
    contains: ["in Lightning, but the number of nodes configured"]
    pattern: 'You set `num_nodes=(?P<num_nodes>\d+)`(?:.{0,120}--nodes=(?P<allocated>\d+))?'
    types: {num_nodes: int, allocated: int}
    values: {scheduler: slurm}
    fires_on: ["ValueError: You set `num_nodes=1` in Lightning, but the number of nodes configured in SLURM `--nodes=4` does not match."]
    silent_on: ['f"You set `num_nodes={num_nodes}` in Lightning, but the number of nodes configured in SLURM"']

  - name: lightning.world-size-differs
    about: Lightning's `devices` times `num_nodes` is not the number of processes that torchrun started
    role: failure
    contains: ["in Lightning, but the product"]
    pattern: 'You set `devices=(?P<devices>\d+)` and `num_nodes=(?P<num_nodes>\d+)`(?:.{0,120}world size \((?P<started>\d+))?'
    types: {devices: int, num_nodes: int, started: int}
    fires_on: ["ValueError: You set `devices=8` and `num_nodes=1` in Lightning, but the product (8 * 1) does not match the world size (16)."]
    silent_on: ['f"You set `devices={num_devices}` and `num_nodes={num_nodes}` in Lightning, but the product"']

  - name: lightning.ntasks-refused
    about: Lightning takes Slurm's --ntasks-per-node, and not --ntasks
    role: failure
    contains: ["in your SLURM bash script, but this variable is not supported"]
    pattern: '--ntasks=(?P<tasks>\d+)'
    types: {tasks: int}
    values: {scheduler: slurm}
    fires_on: ["RuntimeError: You set `--ntasks=16` in your SLURM bash script, but this variable is not supported. HINT: Use `--ntasks-per-node=16` instead."]
    silent_on: ["#SBATCH --ntasks=16"]

  - name: lightning.gpus-missing
    about: Lightning was asked for more GPUs than the process sees
    role: failure
    contains: ["You requested gpu: [", "You requested GPUs: ["]
    pattern: 'You requested gpus?: (?P<wanted>\[[\d, ]{1,200}\])'
    fires_on: ["MisconfigurationException: You requested gpu: [0, 1, 2, 3]", "MisconfigurationException: You requested GPUs: [0, 1]"]
    silent_on: ['f"You requested gpu: {gpus}']

  - name: lightning.local-rank-set
    about: Lightning was to start the workers from a process that has a local rank
    role: failure
    contains: ["attempted to launch new distributed processes with `local_rank > 0`"]
    pattern: 'Error: '
    fires_on: ["RuntimeError: Lightning attempted to launch new distributed processes with `local_rank > 0`. This should not happen."]
    silent_on: ['"Lightning attempted to launch new distributed processes with `local_rank > 0`. This should not happen."']

  - name: lightning.not-launched
    about: Fabric was used before its processes were started
    role: failure
    contains: ["RuntimeError: To use Fabric with more than one device"]
    fires_on: ["RuntimeError: To use Fabric with more than one device, you must call `.launch()` or use the CLI: `fabric run --help`."]
    silent_on: ["To use Fabric, install lightning"]

  - name: lightning.launched-twice
    about: Fabric was told to start processes that its command had already started
    role: failure
    contains: ["RuntimeError: This script was launched through the CLI"]
    fires_on: ["RuntimeError: This script was launched through the CLI, and processes have already been created."]
    silent_on: ["This script was launched by hand"]

  - name: lightning.step-skipped
    about: a training step returned no loss, which a distributed job cannot skip
    role: failure
    contains: ["RuntimeError: Skipping the `training_step` by returning None", "Exception: Skipping backward by returning `None`"]
    fires_on:
      - "RuntimeError: Skipping the `training_step` by returning None in distributed training is not supported."
      - "MisconfigurationException: Skipping backward by returning `None` from your `training_step` is not supported by `DeepSpeed`"
    silent_on: ["`training_step` returned `None`. If this was on purpose, ignore this warning..."]

  - name: lightning.no-loss
    about: a training step returned no loss
    contains: ["training_step` returned `None`", "training_step returned None"]
    fires_on: ["`training_step` returned `None`. If this was on purpose, ignore this warning...", "training_step returned None. If this was on purpose, ignore this warning..."]
    silent_on: ["training_step returned a loss"]

  - name: lightning.no-batches
    about: a rank's data loader is empty, though others' are not
    role: failure
    contains: ["within local rank has zero length"]
    pattern: '(?:Error|Exception): '
    fires_on: ["RuntimeError: `DataLoader` within local rank has zero length. Please make sure that it returns at least 1 batch."]
    silent_on: ['f"`{dataloader_cls_name}` within local rank has zero length."']

  - name: lightning.sampler-refused
    about: Lightning could not put its DistributedSampler into the data loader
    role: failure
    contains:
      - "Trying to inject custom `Sampler` into the"
      - "Trying to inject a modified sampler into the batch sampler"
      - "can't inject a (distributed) sampler"
      - "You seem to have configured a sampler in your DataLoader"
    pattern: '(?:Error|Exception): '
    fires_on:
      - "MisconfigurationException: Trying to inject custom `Sampler` into the `MyLoader` instance."
      - "TypeError: Trying to inject a modified sampler into the batch sampler; however, it seems the class `Buckets` does not have an argument called `sampler.`"
      - "TypeError: Lightning can't inject a (distributed) sampler into your batch sampler, because it doesn't subclass PyTorch's `BatchSampler`."
      - "TypeError: You seem to have configured a sampler in your DataLoader which does not provide `__len__` method."
    silent_on: ['"You seem to have configured a sampler in your DataLoader which"']

  - name: lightning.value-not-synced
    about: a value is logged for the epoch without being reduced over the ranks
    contains: ["when logging on epoch level in distributed setting"]
    pattern: '(?:self\.log\(''(?P<metric>[\w./@ -]{1,80})'', \.\.\., sync_dist=True\)` )?when logging on epoch level'
    fires_on: ["It is recommended to use `self.log('val_loss', ..., sync_dist=True)` when logging on epoch level in distributed setting to accumulate the metric across devices."]
    silent_on: ["logging on epoch level"]

  - name: lightning.monitor-missing
    about: ModelCheckpoint did not find the value that it monitors
    contains: ["could not find the monitored key"]
    pattern: 'monitor=''(?P<metric>[\w./@ -]{1,80})''\)` could not find'
    fires_on: ["`ModelCheckpoint(monitor='val_loss')` could not find the monitored key in the returned metrics: ['epoch', 'step']."]
    silent_on: ['f"`ModelCheckpoint(monitor={self.monitor!r})` could not find the monitored key in the returned"']

  - name: lightning.deadlock
    about: Lightning 1 ended the job, because one rank had failed and the others waited for it
    role: fallout
    contains: ["DeadLock detected from rank: "]
    pattern: 'from rank: \d'
    fires_on: ["pytorch_lightning.utilities.exceptions.DeadlockDetectedException: DeadLock detected from rank: 2"]
    silent_on: ['raise DeadlockDetectedException(f"DeadLock detected from rank: {self.global_rank} \n {trace}")']

  - name: lightning.mps-refused
    about: Lightning has no DDP on Apple's GPUs
    role: failure
    contains: ["from the DDP family are not supported on the MPS"]
    pattern: 'Error: '
    fires_on: ["ValueError: You set `strategy=ddp` but strategies from the DDP family are not supported on the MPS accelerator."]
    silent_on: ["GPU available: True (mps), used: True"]

  - name: lightning.optimizer-unsharded
    about: the optimizer was made from the parameters as they were before FSDP wrapped them
    role: failure
    contains: ["ValueError: The optimizer does not seem to reference any FSDP parameters"]
    fires_on: ["ValueError: The optimizer does not seem to reference any FSDP parameters. HINT: Make sure to create the optimizer after setting up the model"]
    silent_on: ["The optimizer references FSDP parameters"]

causes:
  - extends: launch.missing-node
    proved_by:
      - signal: lightning.devices-differ
        title: "Lightning has devices={{devices}}, but Slurm starts {{tasks|another number of}} task(s) on each node"
        explanation: Under srun, Lightning starts no workers. It expects one task for each device of each node.
      - signal: lightning.nodes-differ
        title: "Lightning has num_nodes={{num_nodes}}, but the Slurm job has {{allocated|another number of}} node(s)"
        explanation: Lightning does not take the number of nodes from Slurm. num_nodes is 1 unless it is given.
      - signal: lightning.world-size-differs
        title: "Lightning has devices={{devices}} and num_nodes={{num_nodes}}, but torchrun started {{started|another number of}} process(es)"
        explanation: Lightning does not take these numbers from torchrun, and their product must be the world size.
    suggested_by:
      - signal: startup.too-few-ranks
        if: {signal: lightning.srun-unused, none: [{signal: store.connect-failed}]}
        where: {came: 1}
        weight: 75
        title: "Only one of {{expected}} processes was started, and not by srun"
    fixes:
      - for: lightning.devices-differ
        text: Have Slurm start one task for each GPU, and run the script with srun.
        command: "#SBATCH --ntasks-per-node={{devices}}"
      - for: lightning.devices-differ
        text: Or use only as many GPUs on each node as there are tasks.
        command: Trainer(devices={{tasks}})
      - for: lightning.nodes-differ
        text: Tell the Trainer or Fabric how many nodes the job has.
        command: Trainer(num_nodes={{allocated}})
      - for: lightning.nodes-differ
        text: Or ask Slurm for as many nodes as the script expects.
        command: "#SBATCH --nodes={{num_nodes}}"
      - for: lightning.world-size-differs
        text: Give the Trainer or Fabric the numbers that torchrun has. `devices` is its --nproc_per_node, and `num_nodes` its --nnodes.
        command: Trainer(devices={{procs_per_node|GPUS_PER_NODE}}, num_nodes={{max_nodes|NODES}})

  - extends: launch.bad-arguments
    proved_by:
      - signal: lightning.ntasks-refused
        title: Lightning needs Slurm's --ntasks-per-node, and the job has only --ntasks
        explanation: Lightning works out each task's GPU from the number of tasks on a node.
    fixes:
      - for: arguments.script-not-found
        if: {signal: lightning.member, where: {member: 1}}
        text: >-
          Lightning starts the other ranks by running the script again. Start it by its absolute path, and do not change
          the working folder before trainer.fit. With Hydra, pass hydra.job.chdir=False.
      - for: lightning.ntasks-refused
        text: >-
          Replace --ntasks={{tasks}} with the number of GPUs on one node, which is the Trainer's `devices`. The number
          in Lightning's hint is right only for a single node.
        command: "#SBATCH --ntasks-per-node=GPUS_PER_NODE"
      - for: lightning.ntasks-refused
        text: Or, on one node, let Lightning start the workers itself. Put this before `python`, and leave srun out.
        command: export SLURM_JOB_NAME=bash

  - extends: gpu.assignment
    suggested_by:
      - signal: lightning.gpus-missing
        weight: 90
        title: Lightning was asked for GPUs {{wanted}}, but this process sees fewer
        explanation: >-
          `devices` counts the GPUs of one node, and every process must see all of them. They are numbered from 0,
          whatever CUDA_VISIBLE_DEVICES lists.
    fixes:
      - for: lightning.gpus-missing
        text: >-
          Use the GPUs that are visible, and do not set CUDA_VISIBLE_DEVICES in the script, which every rank runs anew. For
          several nodes, set `num_nodes` rather than a larger `devices`.
        command: Trainer(devices="auto")
      - for: lightning.gpus-missing
        if: {where: {scheduler: {not: kubernetes}}}
        text: Under Slurm, ask for the GPUs by node. --gpus-per-task and --gpu-bind hide the others from each task.
        command: "#SBATCH --gpus-per-node=DEVICES --ntasks-per-node=DEVICES"

  - extends: launch.master-override
    suggested_by:
      - signal: lightning.local-rank-set
        weight: 75
        title: Lightning tried to start workers from a process that already is one
        explanation: Another launcher started the processes, or the script set LOCAL_RANK, and Lightning did not recognise that.
      - signal: lightning.launched-twice
        weight: 90
        title: The script calls fabric.launch(), but `fabric run` has already started the processes
    fixes:
      - for: lightning.local-rank-set
        text: Start the script with plain `python` once on each node, or with torchrun or srun, and do not set LOCAL_RANK yourself.
      - for: lightning.launched-twice
        text: Start the script with plain `python`, or remove its `fabric.launch()`.

  - extends: launch.process-group-misuse
    proved_by:
      - {signal: lightning.not-launched, title: Fabric was used before fabric.launch() had started its processes}
    fixes:
      - for: lightning.not-launched
        text: Call this right after making the Fabric, also under torchrun and srun.
        command: fabric.launch()
      - for: group.wrong-device-type
        if: {any: [{where: {activity: [log, gather]}}, {where: {stack: {known: false}}}]}
        text: >-
          With sync_dist=True, and in torchmetrics, values are reduced on the GPU. Move the value there before you log it,
          and make each metric an attribute of the LightningModule, so that it moves with the model.
        command: self.log(name, value.to(self.device), sync_dist=True)
      - for: group.initialized-twice
        text: Remove the script's own init_process_group. Lightning makes the group, and takes its settings through DDPStrategy.

  - extends: job.collective-mismatch
    suggested_by:
      - signal: lightning.step-skipped
        weight: 90
        blame: reporter
        title: training_step returned None, but one rank cannot skip a step
        explanation: Each backward pass is a collective, so the other ranks would wait for the one that skipped it.
      - signal: lightning.no-loss
        if: {signal: [watchdog.timeout*, gloo.timeout]}
        weight: 75
        title: training_step returned None, so that rank skipped a backward pass which the others ran
      - signal: lightning.monitor-missing
        if: {signal: [watchdog.timeout*, gloo.timeout]}
        weight: 75
        title: "Some ranks did not log `{{metric}}`, so ModelCheckpoint ran on the others only"
        explanation: ModelCheckpoint is a collective, and a rank that lacks the monitored value skips it.
    fixes:
      - for: [lightning.step-skipped, lightning.no-loss]
        text: Return a zero loss that touches every parameter, in place of None. The rank then takes part, and adds no gradient.
        command: return sum(p.sum() for p in self.parameters()) * 0.0
      - for: lightning.monitor-missing
        text: Log the monitored value on every rank, without rank_zero_only and outside any `if`.
        command: self.log("{{metric}}", value, sync_dist=True)

  - extends: job.uneven-inputs
    suggested_by:
      - {signal: lightning.no-batches, weight: 90, blame: reporter, title: "One rank's data loader has no batches, though others' have"}
    fixes:
      - for: lightning.no-batches
        text: Give every rank at least one batch. Lower the batch size, turn drop_last off for this loader, or use fewer devices.

  - extends: job.user-exception
    suggested_by:
      - signal: lightning.sampler-refused
        weight: 90
        title: Lightning cannot put its DistributedSampler into your data loader
        explanation: With several devices, Lightning rebuilds each DataLoader with a sampler that splits the data between the ranks.
      - {signal: lightning.optimizer-unsharded, weight: 90, title: The optimizer holds the parameters from before FSDP sharded them}
    fixes:
      - for: lightning.sampler-refused
        text: >-
          Keep your own sampler, and have it give each rank its own share, with equally many batches. Before Lightning 2
          the argument is replace_sampler_ddp.
        command: Trainer(use_distributed_sampler=False)
      - for: lightning.optimizer-unsharded
        text: In configure_optimizers, take the parameters from the wrapped model.
        command: torch.optim.AdamW(self.trainer.model.parameters())

  - extends: host.backend-unavailable
    proved_by:
      - {signal: lightning.mps-refused, title: Lightning has no DDP on Apple's GPUs}
    fixes:
      - for: lightning.mps-refused
        text: Use the one GPU without DDP. To try DDP out, pass accelerator="cpu" instead.
        command: Trainer(strategy="auto", devices=1)

  - extends: job.spawn
    fixes:
      - for: [spawn.refused, spawn.cuda-before-fork]
        text: >-
          In a notebook, use this strategy, restart the kernel, and call nothing of torch.cuda before trainer.fit.
          Otherwise run the code as a script, with strategy="ddp".
        command: Trainer(strategy="ddp_notebook")
      - for: spawn.cannot-pickle
        if: {where: {stack: {contains: "multiprocessing.py:launch"}}}
        text: Use the strategy that runs the script anew for each rank. Unlike ddp_spawn, it pickles nothing.
        command: Trainer(strategy="ddp")

fixes:
  - replaces: call-on-every-rank
    if: {where: {framework_call: [trainer.save_checkpoint, fabric.save]}}
    text: >-
      Call `{{framework_call}}` on every rank{? ({{place}})?}, outside `if trainer.is_global_zero` and `@rank_zero_only`.
      Lightning itself lets only rank 0 write.
  - replaces: call-on-every-rank
    if: {where: {framework_call: self.log}}
    text: >-
      Call `self.log` with sync_dist=True on every rank{? ({{place}})?}, with the same names in the same order, outside
      `if trainer.is_global_zero` and any condition on the batch.
  - replaces: call-on-every-rank
    if: {where: {framework_call: self.log}}
    text: Or, to log on one rank only, turn the reduction off. ModelCheckpoint and EarlyStopping cannot monitor such a value.
    command: self.log(name, value, sync_dist=False, rank_zero_only=True)
  - replaces: call-on-every-rank
    if: {where: {framework_call: [ModelCheckpoint, EarlyStopping]}}
    text: >-
      `{{framework_call}}` is a collective, so every rank must have it, with the same settings, and see the same value.
      Log the monitored value on every rank, reduced over them all.
    command: self.log("{{metric|val_loss}}", value, sync_dist=True)
  - replaces: call-on-every-rank
    if: {where: {framework_call: [ModelCheckpoint, EarlyStopping]}}
    text: >-
      Look for a collective that only some ranks make just before: `trainer.save_checkpoint`, `trainer.log_dir`,
      `self.all_gather` or a metric's `compute` under `is_global_zero` or `@rank_zero_only`. Call it on every rank.
  - replaces: call-on-every-rank
    if: {where: {framework_call: [trainer.test, trainer.validate, trainer.predict, trainer.log_dir, self.all_gather, metric.compute]}}
    text: >-
      Call `{{framework_call}}` on every rank{? ({{place}})?}, outside `if trainer.is_global_zero` and `@rank_zero_only`.
      Only printing and writing its result belong in there.
  - replaces: call-on-every-rank
    if: {where: {who: {known: false}, activity: {not: [save, load, log, gather, evaluate]}}}
    text: >-
      Call `self.log(..., sync_dist=True)`, `trainer.save_checkpoint`, `trainer.log_dir`, `self.all_gather` and a
      metric's `compute` on every rank. Each is a collective, and hangs under `is_global_zero`, `@rank_zero_only` or a
      condition on the batch.
  - replaces: call-on-every-rank
    if: {where: {who: {known: false}, activity: {not: [save, load, log, gather, evaluate]}}}
    text: Reduce the value that ModelCheckpoint or EarlyStopping monitors, so that all ranks decide alike.
    command: self.log("{{metric|val_loss}}", value, sync_dist=True)
  - replaces: skip-together
    text: To skip a bad batch, return a zero loss from training_step. The rank then takes part, and adds no gradient.
    command: return sum(p.sum() for p in self.parameters()) * 0.0
  - replaces: even-batches
    text: >-
      Give every rank the same number of batches. Lightning evens them out only for a data set with a length and its own
      sampler. Otherwise end each epoch at a count that every rank reaches, and set limit_val_batches likewise.
    command: Trainer(limit_train_batches=FEWEST_BATCHES)
  - replaces: join
    text: Or let Lightning split the data. Use a data set with `__len__` and `__getitem__`, pass no sampler, and leave use_distributed_sampler on.

  - replaces: [collective-timeout, init-timeout]
    if: {none: [{signal: [framework.deepspeed, framework.fsdp]}]}
    text: If the work is expected, let the ranks wait longer than Lightning's 30 minutes. Fabric takes the same. A real hang then takes as long to show.
    command: |-
      from datetime import timedelta
      from lightning.pytorch.strategies import DDPStrategy
      Trainer(strategy=DDPStrategy(timeout=timedelta(hours=2)))
  - replaces: [collective-timeout, init-timeout]
    if: {signal: framework.fsdp}
    text: If the work is expected, let the ranks wait longer than Lightning's 30 minutes. A real hang then takes as long to show.
    command: FSDPStrategy(timeout=datetime.timedelta(hours=2))
  - replaces: [collective-timeout, init-timeout]
    if: {signal: framework.deepspeed, none: [{signal: framework.fsdp}]}
    text: If the work is expected, let the ranks wait longer. The argument needs Lightning 2.5; the default is for DeepSpeed's own groups. A real hang then takes as long to show.
    command: |-
      torch.distributed.distributed_c10d.default_pg_nccl_timeout = datetime.timedelta(hours=2)
      Trainer(strategy=DeepSpeedStrategy(timeout=datetime.timedelta(hours=2)))
  - replaces: shorter-timeout
    text: Shorten the timeout, since the survivors notice the loss only when it expires.
    command: DDPStrategy(timeout=datetime.timedelta(seconds=60))
  - replaces: avoid-long-work
    if: {where: {activity: save}}
    text: Better, write checkpoints in the background. That keeps a second copy in host memory.
    command: Trainer(plugins=[lightning.pytorch.plugins.io.AsyncCheckpointIO()])
  - replaces: avoid-long-work
    if: {where: {activity: {not: save}}}
    text: >-
      Better, keep long work on one rank out of the hooks. Download and tokenise in `prepare_data`, for which Lightning
      2.2 and later wait without a limit, and validate on all ranks.
  - replaces: find-unused
    text: >-
      If they are used only on some steps, or by one of several optimizers, let DDP look for them. That costs a walk over
      the graph on every step. Before Lightning 2, pass DDPStrategy(find_unused_parameters=True).
    command: Trainer(strategy="ddp_find_unused_parameters_true")
  - replaces: static-graph
    text: If every step uses the same parameters, declare the graph static. Steps that differ then fail.
    command: Trainer(strategy=DDPStrategy(static_graph=True))
  - replaces: use-gloo
    text: Use Gloo. It is slower than NCCL between GPUs.
    command: Trainer(strategy=DDPStrategy(process_group_backend="gloo"))
  - replaces: batch-size
    text: >-
      Lower the DataLoader's batch_size, which is for each GPU, and accumulate gradients to keep the total.
      precision="bf16-mixed" and strategy="fsdp" save more.
    command: Trainer(accumulate_grad_batches=2)
  - replaces: set-device
    text: >-
      Let Lightning place the model and batches. Remove `.cuda()` and `.to("cuda:0")`, make new tensors with
      `device=self.device`, and load checkpoints with map_location="cpu".
  - replaces: processes-per-node
    text: >-
      Make `devices` the number of GPUs on one node. Under Slurm, --ntasks-per-node and --gpus-per-node must be the same
      number; --gpus-per-task hides the other GPUs from each task.
  - replaces: resume
    if: {where: {scheduler: slurm}}
    text: Have Slurm signal the job before its time is up. Lightning then saves a checkpoint, requeues the job and resumes from there.
    command: "#SBATCH --signal=SIGUSR1@90"
  - replaces: resume
    text: Restart from the last checkpoint. ModelCheckpoint(save_last=True) keeps one under that name.
    command: trainer.fit(model, ckpt_path="last")

  - replaces: node-count
    if: {where: {launcher: [torchrun]}}
    text: Run torchrun once on every node, and give the Trainer its numbers. `devices` is --nproc_per_node, and `num_nodes` is --nnodes.
  - replaces: [node-count, node-rank]
    if: {where: {launcher: {not: torchrun}, scheduler: {not: kubernetes}}}
    text: >-
      Under Slurm, start the script with srun and one task for each GPU. --ntasks-per-node must equal the Trainer's
      `devices`, and --nodes its `num_nodes`.
    command: srun --nodes {{max_nodes|NUM_NODES}} --ntasks-per-node {{procs_per_node|DEVICES}} python {{script|YOUR_SCRIPT.py}}
  - replaces: [node-count, node-rank]
    if: {where: {launcher: {not: torchrun}, scheduler: {not: slurm}}}
    text: Outside Slurm, run the script once on each of the `num_nodes` nodes, each with its own NODE_RANK from 0. On a single node, unset NODE_RANK.
    command: MASTER_ADDR={{master_addr|NODE0_ADDRESS}} MASTER_PORT={{master_port|29500}} NODE_RANK=THIS_NODE python {{script|YOUR_SCRIPT.py}}
    run_on: all
  - replaces: ranks-from-launcher
  - replaces: master-address
    if: {where: {launcher: {not: torchrun}}}
    text: Give that address and one port to every node. Without them, Lightning uses 127.0.0.1 and a random port, or under Slurm the first node's name.
    command: export MASTER_ADDR=NODE0_ADDRESS MASTER_PORT={{master_port|29500}}
    run_on: all
  - replaces: master-port
    if: {where: {launcher: {not: torchrun}}}
    text: Or move this job to a free port, the same on every node.
    command: export MASTER_PORT=29617
    run_on: all
  - replaces: use-launcher
    if: {where: {launcher: {not: torchrun}, variable: {known: true}}}
    text: Lightning sets the launcher's variables only inside trainer.fit. Read `trainer.global_rank` and `trainer.local_rank` in a hook such as `setup` instead.
  - replaces: more-workers
    text: >-
      In train_dataloader, or where the loader for trainer.fit is made, ask for more workers. They prepare batches while the
      rank computes, and each needs a core and memory of its own.
    command: DataLoader(dataset, ..., num_workers={{workers|4}}, persistent_workers=True)
  - replaces: collect-together
    text: >-
      Switch automatic collection off in on_train_start. Then call gc.collect() in on_train_batch_end, at every 1,000th
      global_step. Memory in reference cycles is freed only then.
    command: import gc; gc.collect(); gc.freeze(); gc.disable()
