"""Bringing a public function's arguments to their annotated types, or refusing them."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

from socialcore.common.errors import SocialcoreError

P = ParamSpec("P")
T = TypeVar("T")


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """Return the function with a plain error for an argument of the wrong type.

    It gets Python's own numbers, and a tuple for any list, array, Series or iterator. `photos` and
    `model` are left to the code that opens them.
    """

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        bound = inspect.signature(function).bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            if name not in ("self", "photos", "model"):
                bound.arguments[name] = _as_annotated(name, value, function.__annotations__[name])
        return function(*bound.args, **bound.kwargs)

    return call


def as_tuple(value: Any) -> tuple[Any, ...]:
    """Return a checked argument that holds one value or several, as a tuple."""
    return value if isinstance(value, tuple) else (value,)


def _as_annotated(name: str, value: object, annotation: Any) -> object:
    """Return the value, or an equal one of the right type: 10 for R's 10.0, but not for "10"."""
    plain = _plain(value)
    adapter = TypeAdapter(annotation, config={"arbitrary_types_allowed": True})
    try:
        adapter.validate_python(plain, strict=True)
    except ValidationError as error:
        with suppress(ValidationError):
            if (converted := adapter.validate_python(plain)) == plain:
                return converted
        wanted = error.errors()[0]["msg"]
        raise SocialcoreError(f"`{name}` cannot be {value!r:.60}. {wanted}.") from None
    return plain


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray) and value.ndim > 1:  # such as a column of a matrix
        value = value.ravel()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | pd.DataFrame):
        return tuple(map(_plain, value))
    return value
