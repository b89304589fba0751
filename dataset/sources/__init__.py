"""The datasets that rows come from."""
