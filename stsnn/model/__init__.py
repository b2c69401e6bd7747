"""The config, the module that it assembles, and batching."""
