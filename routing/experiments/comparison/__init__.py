"""Many seeded runs of several learners: planned, shared out, kept on disk and summed up."""
