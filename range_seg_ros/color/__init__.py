"""What colour adds to depth: patches of large planes that may be things too flat to measure."""
