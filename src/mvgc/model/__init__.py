"""What a fit leaves: the clustering, the means to assign new nodes, and the file that holds both."""
