"""Words that every part shares: errors, array types, events and the kernel decorator."""
