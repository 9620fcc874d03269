"""The one decode, resize, YUV and optical flow, in NumPy."""
