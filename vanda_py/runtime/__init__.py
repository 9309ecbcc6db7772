"""What kernels run on: Numba, arrays, hash tables, queues, threads and the cluster. It knows nothing of grammars."""
