"""The fault harness. docs/faults.md describes its method, and scripts/faults runs it."""
