"""The GEMM lab's panels."""
