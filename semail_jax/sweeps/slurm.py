"""Runs jobs as a Slurm array, and requeues each when it is pre-empted or out of time."""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

import submitit
from submitit.core.utils import FailedJobError, UncompletedJobError

from semail_jax.errors import UserError
from semail_jax.sweeps.jobs import Ended, Events, Job, Started, ended

RESOURCES = {"gres": "gpu:1", "cpus_per_task": "4", "mem": "32G"}
MAX_TIMEOUTS = 20
POLL_SECONDS = 2  # each poll touches the shared file system

# Slurm's warnings reach every process of a job. A run that died of one would count as failed
# before submitit could requeue it, so the run ignores them, and submitit ends it.
SHIELDED = 'trap "" TERM USR2; log=$1; shift; exec "$@" >>"$log" 2>&1'


def make_executor(
    folder: Path, minutes: int, options: Sequence[str], cluster: str = "slurm"
) -> submitit.Executor:
    """`options` are sbatch's, each as `name=value` or `name`; `name=` drops a default."""
    parameters: dict[str, str | bool] = dict(RESOURCES)
    for option in options:
        name, equals, value = option.removeprefix("--").partition("=")
        parameters[name.replace("-", "_")] = value if equals else True
    parameters = {name: value for name, value in parameters.items() if value}
    if "time" in parameters:
        raise UserError("Give the time limit as --slurm_minutes, which requeueing depends on.")
    try:
        executor = submitit.AutoExecutor(folder, cluster, slurm_max_num_timeout=MAX_TIMEOUTS)
    except RuntimeError:
        raise UserError("--slurm needs Slurm, and this machine has no srun command.") from None
    executor.update_parameters(
        name="semail", timeout_min=minutes, slurm_additional_parameters=parameters
    )
    return executor


def run_on_slurm(jobs: Sequence[Job], executor: submitit.Executor) -> Events:
    pending = dict(zip(_submit(jobs, executor), jobs, strict=True))
    try:
        for submitted, job in pending.items():
            yield Started(job.name, f"job {submitted.job_id}")
        while pending:
            time.sleep(POLL_SECONDS)
            for submitted in [submitted for submitted in pending if submitted.done()]:
                yield _outcome(pending.pop(submitted), submitted)
    finally:
        for submitted in pending:
            submitted.cancel(check=False)


def _submit(jobs: Sequence[Job], executor: submitit.Executor) -> list[submitit.Job]:
    # submitit requeues a FunctionSequence that timed out, which it does not do for a function.
    calls = [submitit.helpers.FunctionSequence() for _ in jobs]
    for call, job in zip(calls, jobs, strict=True):
        call.add(subprocess.call, ["sh", "-c", SHIELDED, "sh", str(job.log), *job.command])
    try:
        return executor.submit_array(calls)
    except FailedJobError as error:
        cause = " ".join(str(error).split())
        raise UserError(f"Slurm refused the jobs. Check --sbatch. {cause}") from None


def _outcome(job: Job, submitted: submitit.Job) -> Ended:
    try:
        (exit_status,) = submitted.result()
    except UncompletedJobError:
        return Ended(job.name, f"Slurm's job ended as {submitted.state}: {submitted.paths.stderr}")
    return ended(job, exit_status)
