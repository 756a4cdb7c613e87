"""Bad input for a sandbox server and its golems. `scripts/bad-input` runs it."""
