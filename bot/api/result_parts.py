"""The small parts that every section of a result uses."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from bot.core.notice import Notice
from bot.table import models

SCHEMA_VERSION = 1


class Shape(BaseModel):
    """A part of a result. Every field is always present, and is null or empty where it does not apply."""

    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class Note(Shape):
    """Something that a reader should know, such as why a source was dropped."""

    kind: str
    """A stable name, for programs."""
    text: str
    """The note in English. Its wording may change."""

    @classmethod
    def of(cls, notice: Notice) -> Self:
        return cls(kind=notice.kind, text=str(notice))


class Person(Shape):
    """A person, or a program that asked."""

    id: str
    name: str

    @classmethod
    def of(cls, person: models.Person) -> Self:
        return cls(id=person.id, name=person.name)


class Error(Shape):
    """Why a request was refused, or why a roundtable cannot go on by itself."""

    code: str
    """A stable name, for programs."""
    message: str
    field: str | None = None
    """The field of the request that is at fault, or that would mend it."""
