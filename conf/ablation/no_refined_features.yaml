# @package method
# NGCE with similarities of the features in place of the autoencoders' codes.
similarity: features
