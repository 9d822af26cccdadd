"""What users configure, checked and made ready for use."""
