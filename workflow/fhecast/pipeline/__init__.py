"""From a preset to a report: the sweep, its schedule, the book and shipping."""
