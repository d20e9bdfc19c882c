"""A convolutional and a recurrent network in Equinox, each compiled as functions of one flat vector."""

import os
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jax.flatten_util import ravel_pytree

# Read when JAX first computes. Cells run in parallel, so each keeps to one thread.
os.environ.setdefault("PJRT_NPROC", "1")


class Convolutional(eqx.Module):
    """Filters slide along the columns; the head sees every position, since columns are not alike."""

    filters: eqx.nn.Linear
    head: eqx.nn.Linear
    stride: int = eqx.field(static=True)

    def __init__(
        self, n_columns: int, n_outputs: int, n_filters: int, kernel_size: int, stride: int, key: Any
    ) -> None:
        first, second = jax.random.split(key)
        self.stride = stride
        self.filters = eqx.nn.Linear(kernel_size, n_filters, key=first)
        self.head = eqx.nn.Linear(n_columns // stride * n_filters, n_outputs, key=second)

    def __call__(self, row: Any) -> Any:
        # On a CPU, gathering the windows and multiplying is much faster to train than XLA's convolution.
        size = self.filters.weight.shape[1]
        windows = jnp.arange(0, len(row), self.stride)[:, None] + jnp.arange(size)
        return self.head(jax.nn.relu(jax.vmap(self.filters)(jnp.pad(row, (0, size))[windows])).ravel())


class Recurrent(eqx.Module):
    """A gated recurrent unit reads the columns a few at a time; the head sees its state at every step."""

    cell: eqx.nn.GRUCell
    head: eqx.nn.Linear

    def __init__(self, n_columns: int, n_outputs: int, n_units: int, width: int, key: Any) -> None:
        first, second = jax.random.split(key)
        self.cell = eqx.nn.GRUCell(width, n_units, key=first)
        self.head = eqx.nn.Linear(n_columns // width * n_units, n_outputs, key=second)

    def __call__(self, row: Any) -> Any:
        def read(state: Any, columns: Any) -> tuple[Any, Any]:
            state = self.cell(columns, state)
            return state, state

        steps = row.reshape(-1, self.cell.input_size)
        return self.head(jax.lax.scan(read, jnp.zeros(self.cell.hidden_size), steps)[1].ravel())


class Program(NamedTuple):
    start: Callable[..., Any]  # seed -> parameters, optimiser state
    step: Callable[..., Any]  # parameters, state, X, targets, weights, rate, alpha -> parameters, state
    outputs: Callable[..., Any]  # parameters, X -> outputs
    loss: Callable[..., Any]  # parameters, X, targets, weights -> mean loss


@lru_cache(maxsize=16)
def program(network: Any, n_columns: int, n_outputs: int, *sizes: int) -> Program:
    """Compile once for each shape, whose columns fill whole steps. A single output is a number."""

    def build(seed: Any) -> Any:
        return network(n_columns, n_outputs, *sizes, jax.random.key(seed))

    shapes = jax.eval_shape(build, 0)
    unflatten = ravel_pytree(jax.tree.map(lambda leaf: jnp.zeros(leaf.shape, leaf.dtype), shapes))[1]
    adam = optax.scale_by_adam()

    def start(seed: Any) -> tuple[Any, Any]:
        parameters = ravel_pytree(build(seed))[0]
        return parameters, adam.init(parameters)

    def outputs(parameters: Any, X: Any) -> Any:
        return jax.vmap(unflatten(parameters))(X)

    def loss(parameters: Any, X: Any, targets: Any, weights: Any) -> Any:
        found = outputs(parameters, X)
        losses = (
            optax.softmax_cross_entropy(found, targets) if n_outputs > 1 else optax.l2_loss(found, targets)
        )
        return (weights * losses.ravel()).mean()

    def step(parameters: Any, state: Any, X: Any, targets: Any, weights: Any, rate: Any, alpha: Any) -> Any:
        direction, state = adam.update(
            jax.grad(loss)(parameters, X, targets, weights) + alpha * parameters, state
        )
        return parameters - rate * direction, state

    return Program(jax.jit(start), jax.jit(step), jax.jit(outputs), jax.jit(loss))
