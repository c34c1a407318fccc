"""Clocks and memory gauges."""

import logging
import multiprocessing
import resource
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

Figures = dict[str, Any]

REPEAT_SECONDS = 3.0
LONG_CALL_SECONDS = 30.0  # beside which warming up is nothing
COMPILE_EVENTS = tuple(
    f"/jax/core/compile/{stage}_duration"
    for stage in ("jaxpr_trace", "jaxpr_to_mlir_module", "backend_compile")
)


class Timing(NamedTuple):
    compile_seconds: float  # tracing included
    seconds: float


def timed(function: Callable[[], Any]) -> Timing:
    """The median time of the calls that follow a first one, which compiles."""
    started = compiled = time.time()

    def note(event: str, start_time: float, end_time: float, **kwargs: Any) -> None:
        nonlocal compiled
        if event in COMPILE_EVENTS:
            compiled = end_time

    jax.monitoring.register_event_time_span_listener(note)
    jax.block_until_ready(function())
    jax.monitoring.unregister_event_time_span_listener(note)
    if (first := time.time() - compiled) > LONG_CALL_SECONDS:
        return Timing(compiled - started, first)

    calls: list[float] = []
    while sum(calls) < REPEAT_SECONDS or len(calls) < 2:
        calls.append(seconds_of(function))
    return Timing(compiled - started, statistics.median(calls))


def seconds_of(function: Callable[[], Any]) -> float:
    started = time.perf_counter()
    jax.block_until_ready(function())
    return time.perf_counter() - started


def matrix_product_gflops(dtype: Any) -> float:
    size = 2048 if jax.default_backend() == "cpu" else 8192
    matrix = jax.random.normal(jax.random.key(0), (size, size), dtype)
    square = jax.jit(lambda matrix: jnp.matmul(matrix, matrix))
    return 2 * size**3 / timed(lambda: square(matrix)).seconds / 1e9


def isolated(measure: Callable[[], Figures]) -> Figures:
    """Runs it in a new process, so that nothing is compiled yet and the peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_with_memory, measure).result()


def _with_memory(measure: Callable[[], Figures]) -> Figures:
    jax.config.update("jax_compilation_cache_dir", None)
    logging.getLogger("absl").setLevel(logging.ERROR)  # Orbax narrates every restore
    figures, device = measure(), jax.local_devices()[0]
    host_bytes = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak = (device.memory_stats() or {}).get("peak_bytes_in_use", host_bytes)
    devices = f"{jax.device_count()} x {device.device_kind}"
    return figures | {"device": devices, "peak_memory_mib": round(peak / 2**20)}
