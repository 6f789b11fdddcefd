"""The collector: it completes a hook's record from the transcripts, and commits it.

It runs inside the daemon, or inside the hook when no daemon answers. So it keeps the hook's rules: standard library
only, Python 3.9 and few imports. It reads no environment, which might be another process's, and is given a `Context`.
"""
