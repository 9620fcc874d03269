"""Model folders, frame policies and the Embedder."""
