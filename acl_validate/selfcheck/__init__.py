"""The suite checks itself: it must catch every seeded fault, and pass every right kernel."""
