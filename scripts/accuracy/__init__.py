"""The parts of report_accuracy.py."""
