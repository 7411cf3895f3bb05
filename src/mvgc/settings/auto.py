from mvgc.settings.base import Settings, Size


class AutoSettings(Settings):
    components: Size = 128  # principal components of the features
    rounds: Size = 15  # of EM, from each of the two starts
