"""Decides which incidents are the same problem, for paste, scan and watch alike."""
