# Put your cluster's names in place of `short` and `gpu`. With `device: cuda`, the jobs that run a
# network go to the partition that has a GPU, and all the others to the one that has none.
partitions:
  short: {max_gpu: 0}
  gpu: {max_gpu: 1}
