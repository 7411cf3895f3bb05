from mvgc.methods.auto.method import Auto

__all__ = ["Auto"]
