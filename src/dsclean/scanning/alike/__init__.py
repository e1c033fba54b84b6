"""Finds the records whose images show the same picture. Imported only if a rule asks for that."""
