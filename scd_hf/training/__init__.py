"""What every method trains with: arguments, data, the feature cache, and a trainer that runs one phase."""
