"""From tile programs, and from whole products, down to instructions."""
