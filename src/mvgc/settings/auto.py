from mvgc.settings.base import Settings, Size


class AutoSettings(Settings):
    components: Size = 128  # the most that are kept of the features
    rounds: Size = 15  # of EM, when a block model refines the clusters
