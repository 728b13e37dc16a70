"""Signal-processing kernels shared by every method."""
