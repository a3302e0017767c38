framework: nemo
name: NeMo
reference: https://github.com/NVIDIA-NeMo/NeMo/tree/v2.2.1/nemo/lightning
wraps: [megatron, lightning]
# Only its language models, which run on Megatron Core and take Megatron's flags as keys of a recipe or a config.
recognised_by:
  paths: [/nemo/lightning/, /nemo/collections/llm/, /nemo/collections/nlp/, /nemo_run/]
  imports: [nemo.lightning, nemo.collections.llm, nemo_run]

calls:
  - frames: [nemo/lightning/_strategy_lib.py:init_model_parallel]
    call: MegatronStrategy.setup_distributed
    activity: start
    doing: making Megatron's process groups
  - frames: [nemo/lightning/io/pl.py:save_checkpoint]
    call: trainer.save_checkpoint
    activity: save
    doing: saving a checkpoint

fixes:
  - replaces: batch-size
    text: >-
      Set micro_batch_size to 1, and have the model's config recompute activations with recompute_granularity="full",
      recompute_method="uniform" and recompute_num_layers=1. That costs about a third more time.
  - replaces: shard-state
    text: Split the model further with the strategy's tensor_model_parallel_size or pipeline_model_parallel_size.
  - replaces: [collective-timeout, init-timeout]
    text: Raise the timeout, which MegatronStrategy passes on to Lightning's DDPStrategy. In NeMo 1, give it to NLPDDPStrategy.
    command: MegatronStrategy(..., timeout=datetime.timedelta(hours=2))
  - replaces: avoid-long-work
    text: Better, prepare the dataset in a job of its own beforehand, and save with MegatronStrategy(ckpt_async_save=True).
  - replaces: loader-workers
    text: Set the data module's num_workers to 0, which is slower.
  - replaces: [shorter-timeout, load-on-cpu]
  - replaces: resume
    text: Resume from the last checkpoint with AutoResume(resume_if_exists=True).
  - replaces: more-workers
    text: Raise the data module's num_workers to {{workers|4}}. Each worker needs a core and memory of its own.
