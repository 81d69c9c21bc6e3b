"""Segmenters and features for signals and pen traces."""
