"""What every modality shares: ops, argument rules, random streams and types."""
