"""The networks. No input or output happens here, and only `settings` loads without torch."""
