from mvgc.methods.ngce.method import NGCE

__all__ = ["NGCE"]
