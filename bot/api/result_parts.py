"""The small parts that every section of a result uses.

A shape's fields are the list of what is public. Each is read from the stored value's attribute of the same name, or
from the one that its `validation_alias` names, and a stored value in it becomes a shape in the same way.
"""

from typing import Annotated, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from bot.core.notice import Notice, in_english

SCHEMA_VERSION = 1

T = TypeVar("T")
NullIfEmpty = Annotated[T | None, BeforeValidator(lambda stored: stored or None)]
English = Annotated[str, BeforeValidator(in_english)]  # For a name that may be a notice.
Withheld = Annotated[str, BeforeValidator(lambda stored: "")]


class Shape(BaseModel):
    """A part of a result. Every field is always present, and is null or empty where it does not apply."""

    model_config = ConfigDict(
        frozen=True,
        from_attributes=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )

    @classmethod
    def copy_of(cls, stored: object, **derived: object) -> Self:
        """For a shape with some fields that have to be worked out. The others are read by their names."""
        copied = {name: getattr(stored, name) for name in cls.model_fields if name not in derived}
        return cls.model_validate(copied | derived)


class Note(Shape):
    """Something that a reader should know, such as why a source was dropped."""

    kind: str
    """A stable name, for programs."""
    text: str
    """The note in English. Its wording may change."""

    @model_validator(mode="before")
    @classmethod
    def _worded(cls, given: object) -> object:
        return {"kind": given.kind, "text": str(given)} if isinstance(given, Notice) else given


class Person(Shape):
    """A person, or a program that asked."""

    id: str
    name: str


class Error(Shape):
    """Why a request was refused, or why a roundtable cannot go on by itself."""

    code: str
    """A stable name, for programs."""
    message: str
    field: str | None = None
    """The field of the request that is at fault, or that would mend it."""
