from mvgc.methods.ccarl.method import CCARL

__all__ = ["CCARL"]
