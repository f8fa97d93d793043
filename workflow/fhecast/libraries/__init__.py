"""All that is known of each library."""
