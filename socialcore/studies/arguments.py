"""Refusing a public function's arguments that are not of their annotated types."""

import inspect
from collections.abc import Callable, Iterator, Set
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from pydantic import TypeAdapter, ValidationError

from socialcore.common.errors import SocialcoreError

P = ParamSpec("P")
T = TypeVar("T")


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """Return the function with a plain error for an argument of the wrong type.

    A list, a set or an array will do for a tuple or a sequence. `photos`, `model` and iterators
    are left to the code that opens them.
    """

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        for name, value in inspect.signature(function).bind(*args, **kwargs).arguments.items():
            if name not in ("photos", "model") and not isinstance(value, Iterator):
                _check(name, value, function.__annotations__[name])
        return function(*args, **kwargs)

    return call


def _check(name: str, value: Any, annotation: Any) -> None:
    plain = value.tolist() if hasattr(value, "tolist") else value
    adapter = TypeAdapter(annotation, config={"arbitrary_types_allowed": True})
    try:
        adapter.validate_python(
            tuple(plain) if isinstance(plain, list | Set) else plain, strict=True
        )
    except ValidationError as error:
        wanted = error.errors()[0]["msg"]
        raise SocialcoreError(f"`{name}` cannot be {value!r:.60}. {wanted}.") from None
