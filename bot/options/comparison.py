"""The comparison as a part of the Host's form: what the Host is asked, and the check of its reply."""

from collections.abc import Callable, Sequence

from bot.options.models import Assessment
from bot.options.names import MAX_NAME_CHARS, MAX_OPTIONS, MIN_OPTIONS, name_key
from bot.synthesis import form
from bot.synthesis.form import Claim, has_own_words
from bot.synthesis.material import Material
from bot.table.quotations import Point

SIDES = ("for", "against")


def host_parts(material: Material) -> dict[str, form.Schema]:
    """The Host compares the asker's options. If there are none, it says which options the seats discussed."""
    table = material.view.table
    place = {"option": form.one_of(table.options) if table.options else form.TEXT}
    if table.criteria:
        place["criterion"] = form.one_of(table.criteria)
    claim = form.claim(material.citable, **place, side=form.one_of(SIDES))
    most = (len(table.options) or MAX_OPTIONS) * (len(table.criteria) + len(SIDES))
    return {"comparison": form.list_of(claim, most=most)}


def checked(
    material: Material, claims: Sequence[Claim], check: Callable[[list[Claim], str], Point | None]
) -> tuple[tuple[Assessment, ...], list[Claim]]:
    """The comparison, and the claims that belong in none of its cells, which are kept as ordinary points."""
    table = material.view.table
    options = {name_key(each): each for each in table.options} or _discussed(material, claims)
    criteria = {name_key(each): each for each in table.criteria}
    alike: dict[tuple[str, str | None, str, str], list[Claim]] = {}
    strays = []
    for claim in claims:
        option, criterion = options.get(name_key(claim.option)), criteria.get(name_key(claim.criterion))
        side = name_key(claim.side)
        if option and side in SIDES and (criterion or not criteria) and has_own_words(claim.point):
            alike.setdefault((option, criterion, side, name_key(claim.point)), []).append(claim)
        elif table.options or table.criteria:
            # Only the table would have said which option these words are about.
            if has_own_words(claim.point) and claim.option not in claim.point:
                claim.point = f"{claim.option}: {claim.point}"
            strays.append(claim)
    assessments = tuple(
        Assessment(**dict(point), option=option, criterion=criterion, is_for=side == "for")
        for (option, criterion, side, _words), same in alike.items()
        if (point := check(same, option))
    )
    is_list = table.options or len({each.option for each in assessments}) >= MIN_OPTIONS
    return assessments if is_list else (), strays


def _discussed(material: Material, claims: Sequence[Claim]) -> dict[str, str]:
    """The options that the Host names, by their keys. A single one is no list, and is not worth checking."""
    found: dict[str, str] = {}
    for claim in claims:
        name = material.host_text(claim.option).text
        if name_key(name) and len(name) <= MAX_NAME_CHARS and not form.is_copied(name):
            found.setdefault(name_key(claim.option), name)
    if len(found) < MIN_OPTIONS or _is_yes_and_no(*found):
        return {}
    return dict(list(found.items())[:MAX_OPTIONS])


def _is_yes_and_no(first: str, second: str, *others: str) -> bool:
    """As with "Run the plan" and "Do not run the plan", which a weak Host lists though it is told not to."""
    shorter, longer = sorted((first, second), key=len)
    return not others and longer.endswith(f" {shorter}")
