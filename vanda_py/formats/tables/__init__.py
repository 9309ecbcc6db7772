"""The rule tables and weights of cdec, Joshua and Moses."""
