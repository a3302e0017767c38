framework: transformers
name: the transformers Trainer
reference: https://github.com/huggingface/transformers/blob/main/src/transformers/trainer.py
built_on: [accelerate]
recognised_by:
  # Not all of the package: its models are also trained and served without the Trainer.
  paths: [/transformers/trainer.py, /transformers/trainer_seq2seq.py, /transformers/trainer_pt_utils.py, /transformers/training_args.py]
  signals: [transformers.logged, transformers.named, transformers.no-checkpoint, transformers.best-model-missing, transformers.staging-race, transformers.deepspeed-differs, transformers.loss-elsewhere, transformers.options-clash]

calls:
  - frames: ["transformers/training_args.py:_setup_devices"]
    call: TrainingArguments()
    activity: start
    doing: making the process group
  - frames: ["transformers/training_args.py:main_process_first"]
    call: training_args.main_process_first
    activity: data
    doing: preparing the data
  - frames: ["transformers/trainer.py:training_step"]
    call: trainer.train
    activity: train
    doing: running a training step
  - frames: ["transformers/trainer.py:get_batch_samples"]
    call: trainer.train
    activity: train
    doing: fetching the next batches
  - frames: ["transformers/trainer.py:evaluate", "transformers/trainer_seq2seq.py:evaluate"]
    call: trainer.evaluate
    activity: evaluate
    doing: evaluating
  - frames: ["transformers/trainer.py:predict", "transformers/trainer_seq2seq.py:predict"]
    call: trainer.predict
    activity: evaluate
    doing: predicting
  - frames: ["transformers/trainer.py:_save_checkpoint"]
    call: trainer.train
    activity: save
    doing: saving a checkpoint
  - frames: ["transformers/trainer.py:save_model"]
    call: trainer.save_model
    activity: save
    doing: saving the model
  - frames: ["transformers/trainer.py:push_to_hub"]
    call: trainer.push_to_hub
    activity: save
    doing: saving the model for the Hub
  - frames:
      - transformers/trainer.py:_load_from_checkpoint
      - transformers/trainer.py:_load_optimizer_and_scheduler
      - transformers/trainer.py:_load_rng_state
      - transformers/trainer.py:_load_best_model
      - transformers/integrations/deepspeed.py:deepspeed_load_checkpoint
    call: trainer.train
    activity: load
    doing: loading a checkpoint
  - frames: ["transformers/modeling_utils.py:from_pretrained"]
    call: from_pretrained
    activity: load
    doing: loading the model
  - frames: ["transformers/generation/utils.py:generate"]
    call: model.generate
    activity: evaluate
    doing: generating text
  - frames: ["datasets/arrow_dataset.py:map", "datasets/arrow_dataset.py:filter"]
    call: dataset.map
    activity: data
    doing: preparing the data
  - frames: ["datasets/load.py:load_dataset"]
    call: load_dataset
    activity: data
    doing: loading the data

signals:
  - name: transformers.logged
    about: the Trainer wrote to the log
    contains: ["|trainer.py:", "|training_args.py:", "Number of trainable parameters = ", "'train_runtime':", "'eval_runtime':", "'learning_rate':"]
    pattern: "\\|train|parameters = |_runtime'|'learning_rate': .{1,600}'epoch': "
    fires_on:
      - "[INFO|trainer.py:2414] 2025-01-01 10:00:00,000 >> ***** Running training *****"
      - "[INFO|training_args.py:2183] 2025-01-01 10:00:00,000 >> PyTorch: setting up devices"
      - "  Number of trainable parameters = 1,024"
      - "{'train_runtime': 3.5, 'train_loss': 1.0}"
      - "{'eval_loss': 1.0, 'eval_runtime': 0.5}"
      - "{'loss': 2.5, 'grad_norm': 1.0, 'learning_rate': 5e-05, 'epoch': 0.25}"
    silent_on: ["{'learning_rate': 0.001, 'batch_size': 32}"]

  - name: transformers.named
    about: the writer says that the job uses the Trainer
    role: hint
    contains: [TrainingArguments, Seq2SeqTrainer, HF Trainer, face Trainer, transformers Trainer, "transformers' Trainer", per_device_train_batch_size]
    fires_on:
      - args = TrainingArguments(output_dir="out")
      - We use Seq2SeqTrainer
      - The HF Trainer hangs
      - The Hugging Face Trainer hangs
      - The transformers Trainer hangs
      - It runs in transformers' Trainer
      - --per_device_train_batch_size 4
    silent_on: ["Lightning's Trainer hangs"]

  - name: transformers.staging-race
    about: several ranks moved or removed the folder in which a checkpoint was staged
    role: failure
    contains: [tmp-checkpoint-]
    pattern: '\[Errno \d+\].{0,600}tmp-checkpoint-(?P<step>\d+\b)?'
    unless: 'No space|quota'
    fires_on:
      - "FileNotFoundError: [Errno 2] No such file or directory: 'out/tmp-checkpoint-500' -> 'out/checkpoint-500'"
      - "OSError: [Errno 39] Directory not empty: 'out/tmp-checkpoint-k3j2h1g0' -> 'out/checkpoint-500'"
    silent_on: ["Saving model checkpoint to out/tmp-checkpoint-500"]

  - name: transformers.no-checkpoint
    about: the Trainer did not find the checkpoint to resume from
    role: failure
    contains: ["Can't find a valid checkpoint at", No valid checkpoint found in output directory, "[deepspeed] failed to resume from checkpoint", trainer_state.json]
    pattern: >-
      (?:valid checkpoint at |output directory \(|to resume from checkpoint )(?P<path>[^\s)]{1,300})?|No such file or directory: '(?P<path_>[^']{1,300})/trainer_state\.json
    unless: 'tmp-checkpoint-|raise \w+\(|f"'
    fires_on:
      - "ValueError: Can't find a valid checkpoint at out/checkpoint-4"
      - "ValueError: No valid checkpoint found in output directory (out)"
      - "ValueError: [deepspeed] failed to resume from checkpoint out/checkpoint-4"
      - "FileNotFoundError: [Errno 2] No such file or directory: 'out/checkpoint-4/trainer_state.json'"
    silent_on:
      - wrote out/checkpoint-4/trainer_state.json
      - raise ValueError(f"Can't find a valid checkpoint at {resume_from_checkpoint}")

  - name: transformers.best-model-missing
    about: a rank did not find the best checkpoint at the end of training
    contains: [Could not locate the best model at]
    fires_on: ["Could not locate the best model at out/checkpoint-4/pytorch_model.bin, if you are running a distributed training on multiple nodes"]
    silent_on: ["Loading best model from out/checkpoint-4 (score: 0.5)."]

  - name: transformers.deepspeed-differs
    about: the DeepSpeed config contradicts the Trainer's arguments
    role: failure
    contains: [DeepSpeed config values that mismatch TrainingArguments]
    fires_on: ["ValueError: Please correct the following DeepSpeed config values that mismatch TrainingArguments values:"]
    silent_on: ["DeepSpeed config values"]

  - name: transformers.zero3-device-map
    about: the model was given a device_map, which ZeRO-3 does not allow
    role: failure
    contains: [DeepSpeed Zero-3 is not compatible with]
    fires_on:
      - "ValueError: DeepSpeed Zero-3 is not compatible with passing a `device_map`."
      - "ValueError: DeepSpeed Zero-3 is not compatible with `low_cpu_mem_usage=True` or with passing a `device_map`."
    silent_on: ["Detected DeepSpeed ZeRO-3: activating zero.init() for this model"]

  - name: transformers.options-clash
    about: the Trainer refused a combination of its arguments
    role: failure
    contains: ["`auto_find_batch_size` isn't supported yet with", save_only_model option is not compatible with, ZeRO inference only makes sense with]
    pattern: '(?P<option>auto_find_batch_size|save_only_model)|ZeRO inference'
    fires_on:
      - "ValueError: `auto_find_batch_size` isn't supported yet with DeepSpeed Zero-3."
      - "ValueError: save_only_model option is not compatible with FSDP state dict type 'SHARDED_STATE_DICT'"
      - "ValueError: ZeRO inference only makes sense with ZeRO Stage 3 - please adjust your config"
    silent_on: ["auto_find_batch_size=False"]

  - name: autograd.mask-modified
    about: the overwritten tensor is a square mask
    contains: ["BoolTensor [1, 1, ", "ByteTensor [1, 1, "]
    pattern: 'Tensor \[1, 1, (\d{1,6}), \1\]\] is at version'
    fires_on:
      - "modified by an inplace operation: [torch.cuda.BoolTensor [1, 1, 64, 64]] is at version 3"
      - "modified by an inplace operation: [torch.cuda.ByteTensor [1, 1, 64, 64]] is at version 3"
    silent_on: ["modified by an inplace operation: [torch.cuda.BoolTensor [1, 1, 8, 64]] is at version 3"]

  - name: transformers.loss-elsewhere
    about: the loss came out on another GPU than the Trainer's
    role: failure
    contains: [Calculated loss must be on the original device]
    fires_on: ["ValueError: Calculated loss must be on the original device: cuda:0 but device in use is cuda:1"]
    silent_on: ["loss is on cuda:0"]

  - name: transformers.accelerate-unfit
    about: the installed accelerate does not fit this release of transformers
    role: failure
    contains:
      - "with `PyTorch` requires `accelerate"
      - "Accelerator.__init__() got an unexpected keyword argument"
      - "unwrap_model() got an unexpected keyword argument"
      - "'AcceleratorState' object has no attribute 'parallelism_config'"
      - "'Accelerator' object has no attribute 'parallelism_config'"
      - "'AdamW' object has no attribute 'train'"
      - "' from 'accelerate."
    pattern: 'Error: '
    fires_on:
      - "ImportError: Using the `Trainer` with `PyTorch` requires `accelerate>=0.26.0`"
      - "TypeError: Accelerator.__init__() got an unexpected keyword argument 'dispatch_batches'"
      - "TypeError: Accelerator.unwrap_model() got an unexpected keyword argument 'keep_torch_compile'"
      - "AttributeError: 'AcceleratorState' object has no attribute 'parallelism_config'"
      - "AttributeError: 'Accelerator' object has no attribute 'parallelism_config'"
      - "AttributeError: 'AdamW' object has no attribute 'train'"
      - "ImportError: cannot import name 'clear_device_cache' from 'accelerate.utils.memory'"
    silent_on: ["from accelerate.utils import set_seed"]

  - name: transformers.torch-load-refused
    about: transformers will not read a pickled checkpoint with a torch older than 2.6
    role: failure
    contains: ["serious vulnerability issue in `torch.load`"]
    fires_on: ["ValueError: Due to a serious vulnerability issue in `torch.load`, even with `weights_only=True`, we now require users to upgrade torch to at least v2.6"]
    silent_on: ["You are using `torch.load` with `weights_only=False`"]

  - name: transformers.module-half-copied
    about: a rank imported a model's own code while another was still copying it
    role: failure
    contains: ["module 'transformers_modules.", "No module named 'transformers_modules", "/modules/transformers_modules/"]
    pattern: "AttributeError: module 'transformers_modules.{1,300} has no attribute|No module named 'transformers_modules|FileNotFoundError: .{1,400}/transformers_modules/"
    fires_on:
      - "AttributeError: module 'transformers_modules.org.model.modeling_net' has no attribute 'NetModel'"
      - "ModuleNotFoundError: No module named 'transformers_modules.model.tokenization_net'"
      - "FileNotFoundError: [Errno 2] No such file or directory: '/home/user/.cache/huggingface/modules/transformers_modules/model/modeling_net.py'"
    silent_on: ['File "/home/user/.cache/huggingface/modules/transformers_modules/model/modeling_net.py", line 10, in forward']

  - name: datasets.cache-lost
    about: a file in the cache of datasets vanished or was unfinished
    role: failure
    contains: [.arrow', .incomplete, Tried reading schema message]
    pattern: >-
      (?:\[Errno (?:2|17|39|116)\]|Failed to open local file).{0,600}(?:/cache-\w{1,60}\.arrow'|datasets/.{1,400}(?:\.arrow'|\.incomplete))|ArrowInvalid: Tried reading schema
    fires_on:
      - "FileNotFoundError: [Errno 2] No such file or directory: '/data/hf/datasets/json/default/cache-0a1b2c_00003_of_00016.arrow'"
      - "OSError: [Errno 39] Directory not empty: '/data/hf/datasets/json/default/0.0.0/0a1b.incomplete'"
      - "pyarrow.lib.ArrowInvalid: Tried reading schema message, was null or length 0"
    silent_on: ["Loading cached processed dataset at '/data/hf/datasets/json/default/cache-0a1b2c.arrow'"]

causes:
  - extends: host.library-bug
    suggested_by:
      - signal: transformers.staging-race
        where: {step: {known: false}}
        weight: 90
        blame: reporter
        title: This build of transformers lets the ranks race to rename a checkpoint's folder
        explanation: Each rank writes the checkpoint to a temporary folder and renames it. A rank that comes second finds the name taken.
      - signal: transformers.staging-race
        where: {step: {known: true}}
        weight: 90
        blame: reporter
        title: transformers 4.36 to 4.38 lets the ranks race to rename a checkpoint's folder
        explanation: These releases write each checkpoint to tmp-checkpoint-N and then rename it. A rank that comes second finds it gone.
        reference: https://github.com/huggingface/transformers/issues/28119
      - signal: python.exception
        where: {exception: [FileNotFoundError, OSError], stack: {contains: ["trainer.py:_save_checkpoint shutil.py:rmtree"]}}
        weight: 90
        title: transformers 4.38 lets the nodes race to remove a checkpoint's staging folder
        explanation: Each node removes tmp-checkpoint-N after a save, which on shared storage is one and the same folder.
        reference: https://github.com/huggingface/transformers/pull/28848
    fixes:
      - for: transformers.staging-race
        if: {where: {step: {known: false}}}
        text: Upgrade transformers to release 4.49 or newer, which saves straight into the checkpoint's folder.
        command: pip install --upgrade 'transformers>=4.49,<5'
        run_on: all
      - for: [transformers.staging-race, python.exception]
        if: {any: [{signal: transformers.staging-race, where: {step: {known: true}}}, {where: {stack: {contains: ["trainer.py:_save_checkpoint shutil.py:rmtree"]}}}]}
        text: Upgrade transformers to 4.39 or newer, which saves straight into the checkpoint's folder.
        command: pip install 'transformers==4.39.3'
        run_on: all
      - for: transformers.staging-race
        if: {where: {step: {known: true}}}
        text: If you cannot, downgrade to 4.35.2. Where the nodes share output_dir, also turn save_on_each_node off.

  - extends: gpu.assignment
    suggested_by:
      - signal: transformers.loss-elsewhere
        weight: 90
        title: The model is spread over several GPUs, and its loss ends up on the wrong one
        explanation: device_map="auto" puts the last layers on another GPU than the one on which the Trainer adds up the loss.

  - extends: job.slow-rank
    wont_help:
      - text: ddp_timeout, for the groups that DeepSpeed makes itself. Those keep torch's default of 10 minutes.
        if: {signal: watchdog.timeout*, where: {milliseconds: 600000}}

  - extends: host.version-mismatch
    suggested_by:
      - signal: transformers.accelerate-unfit
        weight: 75
        title: The installed accelerate does not fit the library that calls it
        explanation: transformers, PEFT and TRL each need an accelerate from about the time of their own release.
      - signal: transformers.torch-load-refused
        weight: 90
        title: This transformers needs torch 2.6 to read a pickled checkpoint
        explanation: The optimizer's state and .bin weights are pickles, and older releases of torch cannot load those safely.
    fixes:
      - for: transformers.accelerate-unfit
        text: Upgrade them together. If your project pins transformers, install the accelerate that its requirements name instead.
        command: pip install --upgrade accelerate transformers
        run_on: all
      - for: transformers.torch-load-refused
        text: Upgrade torch to 2.6 or newer. If you cannot, load weights from safetensors files, or downgrade transformers to 4.51.3.
        command: pip install 'torch>=2.6'
        run_on: all

  - extends: host.disk
    suggested_by:
      - signal: transformers.no-checkpoint
        if: {any: [{where: {max_nodes: {gt: 1}}}, {signal: [gloo.peer-gone, nccl.peer-gone]}]}
        weight: 75
        blame: reporter
        title: "The checkpoint{? in {{path}}?} is not on {{node|every node}}"
        explanation: The Trainer writes checkpoints on rank 0's node only, but every rank reads them when it resumes.
      - {signal: transformers.no-checkpoint, weight: 45, blame: reporter, title: "The checkpoint{? in {{path}}?} may be on another node only"}
      - signal: transformers.best-model-missing
        if: {signal: [watchdog.timeout*, gloo.timeout]}
        weight: 60
        title: The best checkpoint is not on every node
        explanation: With load_best_model_at_end, every rank reads the best checkpoint, but only rank 0's node wrote it.
      - signal: datasets.cache-lost
        weight: 75
        title: The ranks race for one cache of datasets
        explanation: When several ranks or jobs prepare the same data on shared storage, one replaces or removes a file that another is using.
        reference: https://github.com/huggingface/datasets/issues/4661
      - signal: transformers.module-half-copied
        weight: 60
        title: The ranks race to copy the model's own code into one cache
        explanation: With trust_remote_code, each rank copies the model's .py files into HF_MODULES_CACHE and imports them, so one can import a half-written file.
        reference: https://github.com/huggingface/transformers/issues/27421
    fixes:
      - for: [transformers.no-checkpoint, transformers.best-model-missing]
        text: Put output_dir on storage that all nodes share, or copy the checkpoint to the same path on each.
        command: "{?ls {{path}}?}"
        run_on: all
      - for: [transformers.no-checkpoint, transformers.best-model-missing]
        id: save-on-each-node
        text: Without shared storage, have every node write its own copy of future checkpoints. transformers 5.27 still writes the weights on rank 0 alone, so check the copies.
        command: TrainingArguments(..., save_on_each_node=True)
      - for: transformers.no-checkpoint
        text: If the last save was cut short, delete that checkpoint's folder and resume from the one before.
      - for: datasets.cache-lost
        text: Give each node a cache on its own disk. Each then prepares the data once for itself.
        command: export HF_DATASETS_CACHE=/tmp/hf-datasets-$USER
        run_on: all
      - for: datasets.cache-lost
        id: shared-cache
        text: Or keep the shared cache, and let one process of the whole job fill it while the others wait.
        command: "with training_args.main_process_first(local=False):"
      - for: transformers.module-half-copied
        text: >-
          Load the model and its tokenizer once in a single process, which fills the cache, and then start the job. In a
          script, call from_pretrained under accelerator.main_process_first().
      - for: transformers.module-half-copied
        text: If one process fails alike, remove any dot from the model folder's name, and check that the folder holds all of the model's .py files.
    next:
      - for: [transformers.no-checkpoint, transformers.best-model-missing]
        text: On each node, list the checkpoint, and see whether its file system is shared.
        command: ls -lA {{path|CHECKPOINT}}; df -T "$(dirname {{path|CHECKPOINT}})"

  - extends: job.user-exception
    suggested_by:
      - signal: transformers.no-checkpoint
        weight: 60
        blame: reporter
        title: "There is no complete checkpoint{? in {{path}}?} to resume from"
        explanation: Nothing was saved there yet, the last save was cut short, or it holds only the weights.
      - {signal: transformers.module-half-copied, weight: 45, blame: reporter, title: "The model's own code could not be imported"}
      - {signal: datasets.cache-lost, weight: 45, blame: reporter}
    fixes:
      - for: transformers.no-checkpoint
        text: >-
          Give resume_from_checkpoint a checkpoint-N folder that holds trainer_state.json and the optimizer's state, or
          leave it out on a first run. If the last save was cut short, delete that folder and use the one before.
        command: "{?ls {{path}}?}"
      - for: transformers.no-checkpoint
        id: save-on-each-node
        text: On several nodes, put output_dir on shared storage, or have every node write its own copy.
        command: TrainingArguments(..., save_on_each_node=True)
      - for: transformers.no-checkpoint
        text: If the folder holds FSDP's or DeepSpeed's shards, resume with the same sharding settings. An older transformers may not find them, so upgrade it.
      - for: python.exception
        if: {where: {message: {contains: does not require grad and does not have a grad_fn}}}
        id: input-gradients
        text: With LoRA or frozen embeddings, reentrant checkpointing cuts the graph. Use the non-reentrant kind, or call model.enable_input_require_grads().
        command: 'TrainingArguments(..., gradient_checkpointing_kwargs={"use_reentrant": False})'
      - for: python.exception
        if: {where: {message: {contains: Attempting to unscale FP16 gradients}}}
        text: fp16 training needs the trained weights in float32. Load the model in float32, cast the LoRA weights to it, or use bf16 in place of fp16.
      - for: python.exception
        if: {where: {exception: IndexError, stack: {contains: "trainer.py:_load_rng_state"}}}
        text: The checkpoint was saved with more GPUs visible than now. Resume with as many, or delete its rng_state files, which changes only the random numbers.
        reference: https://github.com/huggingface/transformers/issues/14554
      - for: python.exception
        if: {where: {exception: UnpicklingError, stack: {contains: "trainer.py:_load_rng_state"}}}
        text: torch 2.6 refuses the random state that this transformers saved. Upgrade transformers to 4.48 or newer, or delete the checkpoint's rng_state files.
        command: pip install 'transformers>=4.48.3,<5'
      - for: python.exception
        if:
          any:
            - where: {stack: {contains: [" data_parallel.py:forward", "scatter_gather.py:", "parallel_apply.py:"]}}
            - where: {message: {contains: [chunk expects at least a 1-dimensional tensor, " in replica "]}}
        text: >-
          Started with plain python on several GPUs, the Trainer falls back to nn.DataParallel, which many models do not
          survive. Start one process for each GPU, or show it one with CUDA_VISIBLE_DEVICES=0.
        command: accelerate launch --multi_gpu {{script|YOUR_SCRIPT.py}}

  - extends: launch.bad-arguments
    proved_by:
      - signal: transformers.deepspeed-differs
        title: The DeepSpeed config contradicts the Trainer's arguments
        explanation: The batch size, precision, optimizer and schedule are set in both, and the Trainer insists that they agree.
      - signal: transformers.zero3-device-map
        title: device_map cannot be used with DeepSpeed ZeRO-3
        explanation: ZeRO-3 splits the weights across the ranks by itself while they load.
      - signal: transformers.options-clash
        title: "{{option|Evaluating without training}} does not work with this kind of sharding"
        explanation: The Trainer checks its arguments against the DeepSpeed or FSDP settings before it starts.
    fixes:
      - for: transformers.deepspeed-differs
        text: In the DeepSpeed config, set each value that the message lists to "auto". The Trainer then fills in its own.
        command: '"train_batch_size": "auto", "train_micro_batch_size_per_gpu": "auto", "gradient_accumulation_steps": "auto"'
      - for: transformers.zero3-device-map
        text: Delete device_map and low_cpu_mem_usage from the from_pretrained call. If the model must be placed by hand, use ZeRO-2.
      - for: transformers.options-clash
        if: {where: {option: {known: true}}}
        text: Turn {{option}} off.
      - for: transformers.options-clash
        if: {where: {option: {known: false}}}
        text: To evaluate or predict without training first, leave deepspeed out or use a ZeRO-3 config.

fixes:
  - replaces: [collective-timeout, init-timeout]
    if: {where: {backend: {not: gloo}}, none: [{signal: watchdog.timeout*, where: {milliseconds: {ge: 7200000}}}]}
    text: >-
      If the work is expected, let the ranks wait longer (--ddp_timeout 7200 on the command line). It counts only if no
      Accelerator or init_process_group comes first. A real hang then takes as long to show.
    command: TrainingArguments(..., ddp_timeout=7200)
  - replaces: [collective-timeout, init-timeout]
    if: {where: {backend: gloo}}
    text: >-
      If the work is expected, let the ranks wait longer. On CPUs the Trainer ignores ddp_timeout, so make the process
      group yourself, before the training arguments. A real hang then takes as long to show.
    command: |-
      import datetime, torch.distributed
      torch.distributed.init_process_group("gloo", timeout=datetime.timedelta(hours=2))
    reference: https://github.com/huggingface/transformers/blob/main/src/transformers/training_args.py
  - replaces: collective-timeout
    if: {signal: watchdog.timeout*, where: {milliseconds: 600000}}
    text: >-
      If it still gives up after 10 minutes, the group is one that DeepSpeed or a device mesh made, which takes torch's
      default. Raise that at the top of the script.
    command: |-
      import datetime, torch.distributed
      torch.distributed.distributed_c10d.default_pg_nccl_timeout = datetime.timedelta(hours=2)
    reference: https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/utils/groups.py
  - replaces: shorter-timeout
    text: Shorten the timeout, since the survivors notice the loss only when it expires.
    command: TrainingArguments(..., ddp_timeout=120)
  - replaces: avoid-long-work
    if: {none: [{signal: job.trained}]}
    text: >-
      If it was tokenizing, do that once in a single process before the job, keep the result with save_to_disk, and load
      it with load_from_disk. More num_proc in dataset.map also shortens it.
  - replaces: avoid-long-work
    if: {signal: job.trained}
    text: >-
      Better, shorten what rank 0 does alone: callbacks that evaluate or upload, and saves to slow storage.
      save_only_model=True makes checkpoints smaller, but training cannot resume from them.
  - replaces: call-on-every-rank
    for: [stacks.one-sided-call, stacks.main-alone, watch.one-sided-call]
    text: >-
      Call `{{framework_call|it}}` on every rank. Move it{? ({{place}})?} out of `if trainer.is_world_process_zero()` or
      whatever condition it is under. The Trainer itself lets only rank 0 write files.
  - replaces: call-on-every-rank
    text: >-
      Call trainer.evaluate, trainer.predict and trainer.save_model on every rank, never under is_main_process or
      is_world_process_zero. The same holds for accelerator.gather and, with FSDP or ZeRO-3, for generate and state_dict in callbacks.
  - replaces: call-on-every-rank
    text: >-
      With FSDP or DeepSpeed, every rank must run the same layers in each step. Give batches without an image a dummy
      one, pass synced_gpus=True to generate, and for a mixture of experts try ZeRO-2 in place of ZeRO-3.
    reference: https://github.com/hiyouga/LlamaFactory/issues/5616
  - replaces: pad-before-gather
    text: If the model returns outputs whose number or size differs between ranks, gather them as objects when evaluating, which is slower.
    command: TrainingArguments(..., eval_use_gather_object=True)
  - replaces: find-unused
    text: >-
      If they are used only on some steps, let DDP look for them, at the cost of a walk over the graph on every step.
      With gradient checkpointing, this needs use_reentrant=False.
    command: 'TrainingArguments(..., ddp_find_unused_parameters=True, gradient_checkpointing_kwargs={"use_reentrant": False})'
  - replaces: freeze-unused
    text: >-
      If the parameters are never used, such as a pooler, a vision tower on text or LoRA on such layers, freeze them
      before making the Trainer. To list them, run this after backward().
    command: print([n for n, p in model.named_parameters() if p.requires_grad and p.grad is None])
  - replaces: non-reentrant
    text: Use non-reentrant checkpointing. If PEFT's prepare_model_for_kbit_training or your own code turns checkpointing on, pass it the same.
    command: 'TrainingArguments(..., gradient_checkpointing_kwargs={"use_reentrant": False})'
  - replaces: static-graph
    text: Or stop DDP from looking for unused parameters, which the Trainer has it do for a PEFT or custom model. Every parameter must then get a gradient.
    command: TrainingArguments(..., ddp_find_unused_parameters=False)
  - replaces: no-buffer-broadcast
    text: Stop DDP from copying buffers at each forward pass. Each rank then keeps its own BatchNorm statistics.
    command: TrainingArguments(..., ddp_broadcast_buffers=False)
  - replaces: same-recomputation
    if: {signal: [deepspeed.*, framework.deepspeed, ticket.sharded]}
    text: With DeepSpeed ZeRO-3 and frozen weights, as in LoRA, use reentrant checkpointing. With FSDP, use its own activation checkpointing in place of gradient_checkpointing.
    command: 'gradient_checkpointing_kwargs={"use_reentrant": True}'
    reference: https://github.com/huggingface/trl/blob/main/trl/trainer/sft_trainer.py
  - replaces: same-recomputation
    text: Turn the model's cache off, since it differs between the forward pass and its repetition.
    command: model.config.use_cache = False
  - replaces: even-batches
    text: >-
      Give every rank the same whole data set, and let the Trainer split it: drop split_dataset_by_node and any
      DistributedSampler of your own. With streamed data, set max_steps to what the shortest share can supply.
  - replaces: even-batches
    text: If the hang comes on an epoch's last batch, drop that incomplete batch.
    command: TrainingArguments(..., dataloader_drop_last=True)
  - replaces: join
  - replaces: own-batches
    text: Let each rank read its own batches. Each then goes through the whole stream and keeps its share.
    command: 'TrainingArguments(..., accelerator_config={"dispatch_batches": False})'
  - replaces: eval-memory
    if: {where: {framework_call: [trainer.evaluate, trainer.predict]}}
    text: >-
      Evaluation keeps all predictions on the GPU. Move them off after every batch, and use small batches. With
      compute_metrics, shrink the logits in preprocess_logits_for_metrics.
    command: TrainingArguments(..., per_device_eval_batch_size=1, eval_accumulation_steps=1)
  - replaces: shard-state
    if: {where: {activity: [load, start]}}
    text: >-
      The weights or the optimizer's state do not fit, so a smaller batch will not help. Load in bfloat16, never with
      device_map="auto" or "cuda:0", and shard with FSDP or DeepSpeed ZeRO-3. For ZeRO-3, make TrainingArguments before from_pretrained.
  - replaces: batch-size
    text: >-
      Lower the batch size for each GPU, raise gradient_accumulation_steps to keep the total, and turn on gradient
      checkpointing. If one sample is too much, shorten the sequences, or use LoRA, FSDP or DeepSpeed ZeRO-3.
    command: TrainingArguments(..., per_device_train_batch_size=1, gradient_checkpointing=True)
  - replaces: loader-workers
    text: Load data in the main process. That is slower, but needs less memory and no shared memory, and shows a worker's real error.
    command: TrainingArguments(..., dataloader_num_workers=0)
  - replaces: loader-spawn
    text: If it only fails with workers, open files and decoders inside the data set's __getitem__, and set TOKENIZERS_PARALLELISM=false.
  - replaces: set-device
    for: cuda.no-such-device
    if: {where: {activity: start}}
  - replaces: set-device
    text: Load the model without device_map="auto" and without moving it. The Trainer puts it on each rank's own GPU. A quantized model needs this.
    command: 'from_pretrained(..., device_map={"": int(os.environ["LOCAL_RANK"])})'
  - replaces: use-gloo
    text: Use Gloo. It is slower than NCCL between GPUs.
    command: TrainingArguments(..., ddp_backend="gloo")
  - replaces: resume
    text: Restart from the last checkpoint in output_dir. Where jobs are preempted, lower save_steps.
    command: trainer.train(resume_from_checkpoint=True)
  - replaces: [keep-launcher-settings, ranks-from-launcher]
    text: >-
      Delete the script's own MASTER_ADDR, MASTER_PORT, init_process_group and mp.spawn. TrainingArguments makes the
      process group from what the launcher sets.
  - replaces: more-workers
    text: Load with more workers, which prepare batches while the rank computes. Each needs a core and memory of its own.
    command: TrainingArguments(..., dataloader_num_workers={{workers|4}}, dataloader_persistent_workers=True)
  - replaces: even-work
    text: Fill each step with samples of about one length. Before transformers 5, pass group_by_length=True instead.
    command: TrainingArguments(..., train_sampling_strategy="group_by_length")
  - replaces: collect-together
    text: >-
      Before trainer.train(), switch automatic collection off. Then call gc.collect() in a callback's on_step_end, at every
      1,000th step. Memory in reference cycles is freed only then.
    command: import gc; gc.collect(); gc.freeze(); gc.disable()
