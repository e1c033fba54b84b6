"""Explains a training crash: reads its log, and looks for the records behind it."""
