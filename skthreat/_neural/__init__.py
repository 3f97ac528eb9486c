"""What every network shares: batching, seeding, validation, early stopping and progress."""
