"""From a video file to tracks: decode, detect, follow."""
