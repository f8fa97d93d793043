"""Starts workers, and watches them with perf and the energy meter."""
