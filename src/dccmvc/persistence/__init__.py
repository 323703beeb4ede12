"""The model file and checkpoints: the container, the stored keys and their migrations."""
