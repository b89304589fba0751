"""How datasets run.

For each epoch a dataset yields `Run`s: rows that are named but not yet read. Row-wise stages add a
step to each run, and ordering stages (shuffle, repeat, batch) only regroup runs. The `Executor`
then cuts them into tasks, and a worker thread takes each task through read, ops and the write into
the batch, with no queue in between.
"""
