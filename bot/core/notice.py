"""Notices: what happened, stored as a kind and its values, and put into words only when it is shown.

Every note, cause and absence that a roundtable stores is a `Notice`. Each package words its own in a module
named `notices`. A kind and its fields are stored, so never rename or remove them.
"""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, ConfigDict, SerializeAsAny, computed_field, create_model

from bot.core.i18n import Plural, _, untranslated
from bot.core.value import Value

_KINDS: dict[str, type["Notice"]] = {}


class Notice(Value):
    """One fact to tell people. A subclass names its kind, declares its fields, and words them in `template`.

    A notice that chooses between sentences overrides `__str__` instead.
    """

    model_config = ConfigDict(defer_build=True)  # There are many kinds, and most runs use only a few.

    _kind: ClassVar[str]
    template: ClassVar[str | Plural]  # Its placeholders are the fields. A plural follows the field `count`.

    def __init_subclass__(cls, *, kind: str | None = None, **options: Any) -> None:
        """A subclass without a kind is a base class for other notices."""
        super().__init_subclass__(**options)
        if kind is None:
            return
        if _KINDS.setdefault(kind, cls) is not cls:
            raise TypeError(f"Two notices have the kind {kind}.")
        cls._kind = kind

    @classmethod
    def declare(cls, kind: str, template: str | Plural) -> type[Self]:
        """A subclass that has no fields of its own."""
        declared = create_model(kind, __base__=cls, __cls_kwargs__={"kind": kind})
        declared.template = template
        return declared

    @computed_field  # type: ignore[prop-decorator]
    @property
    def kind(self) -> str:
        return self._kind

    def __str__(self) -> str:
        """The notice as plain text in the current language."""
        return self._fill_template()

    def _fill_template(self, **worded: str) -> str:
        """`worded` holds the placeholders that are not simply a field's value."""
        values: dict[str, Any] = dict(self) | worded
        if isinstance(self.template, Plural):
            return self.template.translate(values["count"]).format(**values)
        return _(self.template).format(**values)


class Verbatim(Notice, kind="verbatim"):
    """A sentence that format 1 stored in English. Only migrations create it."""

    text: str

    def __str__(self) -> str:
        return self.text


@cache
def notice_kinds() -> dict[str, type[Notice]]:
    """Every notice class, by its kind."""
    for path in Path(__file__).parents[1].glob("*/notices.py"):
        import_module(f"bot.{path.parent.name}.notices")
    return _KINDS


def _as_its_kind(given: object) -> object:
    if not isinstance(given, dict):
        return given
    if (notice_class := notice_kinds().get(given.get("kind", ""))) is None:
        raise ValueError(f"There is no notice of the kind {given.get('kind')}.")
    return notice_class.model_validate(given)


# The type for a field that holds a notice. It keeps the notice's own class through a round trip to JSON.
AnyNotice = Annotated[SerializeAsAny[Notice], BeforeValidator(_as_its_kind)]

# Someone else's words, such as a file's name, or Roundtable's own in their place. `str` words either for people.
TextOrNotice = str | AnyNotice


@untranslated()
def in_english(words: TextOrNotice) -> str:
    """For prompts and programs, which get the same words in every language."""
    return str(words)
