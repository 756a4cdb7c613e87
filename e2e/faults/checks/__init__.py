"""What must hold once the world is at rest. Each check writes its findings in the journal."""

from . import audit, payments, siblings, writes

# `writes` buys and so adds entries, which is why `siblings` comes before it and the money after.
CHECKS = (siblings.check, writes.check, payments.check, audit.check)
