"""One LightningModule per clustering method."""
