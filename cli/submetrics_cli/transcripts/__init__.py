"""What transcripts show beyond their lines. They are read on the spot, and none of it is stored or exported."""
