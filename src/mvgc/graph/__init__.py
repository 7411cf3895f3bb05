"""The multi-view graph, and its views as linear operators."""
