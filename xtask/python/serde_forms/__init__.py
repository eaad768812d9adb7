"""What h5py and NumPy write for arrayio's serde support to read, and what they find in the files that it writes."""
