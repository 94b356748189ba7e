from . import scores, summary

__all__ = ["scores", "summary"]
