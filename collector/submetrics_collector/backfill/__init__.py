"""Logging past work, from all the transcripts on disk."""
