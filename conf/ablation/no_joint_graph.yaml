# @package method
# NGCE on the given edges alone.
joint_graph: adjacency
