"""The paper's grid on a Slurm cluster: python examples/slurm.py METHOD FOLDER

Needs dask-jobqueue, cryptography, and the same BOLT packages on the compute nodes as here.
"""

import sys

from dask_jobqueue import SLURMCluster

from bolt_core import bench

method, folder = sys.argv[1:]
with SLURMCluster(
    # One task at a time for each job, which has eight cores and a GPU to itself.
    cores=1,
    job_cpu=8,
    memory="32GB",
    walltime="04:00:00",
    job_extra_directives=["--gres=gpu:1"],
    job_script_prologue=["export OMP_NUM_THREADS=8"],
    # A nanny would set the thread limits back to 1.
    nanny=False,
    # Whoever can reach a scheduler can run code on it, so it asks for a certificate.
    security=True,
    shared_temp_directory="~",
    scheduler_options={"dashboard_address": "127.0.0.1:0"},
) as cluster:
    cluster.scale(jobs=10)
    records = bench("bolt", method=method, out=folder, scheduler=cluster)
sys.exit(any(record["status"] == "failed" for record in records))
