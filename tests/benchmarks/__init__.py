import os

# On a busy machine, BLAS's threads wait for each other far longer than they compute.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
