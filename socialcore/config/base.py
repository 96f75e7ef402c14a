"""The base of every typed section of the configuration."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from socialcore.errors import SocialcoreError


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any]) -> Self:
        """These settings from a caller's keywords, or an error that names the faulty one."""
        if unknown := [key for key in keys if key not in cls.model_fields]:
            known = ", ".join(cls.model_fields)
            raise SocialcoreError(f"There is no key `{unknown[0]}`. The keys are {known}.")
        try:
            return cls.model_validate(keys)
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"]))
            raise SocialcoreError(f"`{where}`: {fault['msg']}" if where else fault["msg"]) from None
