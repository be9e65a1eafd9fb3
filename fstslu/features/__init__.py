"""Words as integer ids, and the feature templates that read them."""
