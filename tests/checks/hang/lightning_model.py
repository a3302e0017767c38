"""The part of `spawned.py` that uses Lightning's Trainer, which is slow to import."""

import lightning
from spawned import train
from torch.utils.data import DataLoader


class Model(lightning.LightningModule):
    def __init__(self, options):
        super().__init__()
        self.options = options

    def setup(self, stage):
        train(self.options)

    def training_step(self, batch):
        raise AssertionError("setup never returns")

    def configure_optimizers(self):
        raise AssertionError("setup never returns")


def fit(options):
    sizes = {"accelerator": "cpu", "devices": options.procs, "num_nodes": options.nodes}
    lightning.Trainer(strategy=options.starter, logger=False, **sizes).fit(Model(options), DataLoader(range(9)))
