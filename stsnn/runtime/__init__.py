"""Texts and pairs in memory, the runner, and the engines that it drives."""
