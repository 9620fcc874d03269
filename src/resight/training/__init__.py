"""Recipes, samplers, augmentation, losses and the one training loop."""
