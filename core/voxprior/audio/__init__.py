"""Reading and writing audio, block by block."""
