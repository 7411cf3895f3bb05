"""The LightningDataModule: every epoch is one step on the whole graph."""

import torch
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader

from mvgc.data.batch import GraphBatch


class GraphDataModule(LightningDataModule):
    def __init__(self, batch: GraphBatch) -> None:
        super().__init__()
        self.batch = batch

    def train_dataloader(self) -> DataLoader[GraphBatch]:
        # Without a generator of its own, the loader would draw from the method's random stream.
        return DataLoader([self.batch], batch_size=None, generator=torch.Generator())  # type: ignore[arg-type]
