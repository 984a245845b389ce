"""Tell two sets of proxy settings apart, without a password and without regard to order."""

from collections.abc import Collection, Iterator

from outroute.audit.corrections import shown
from outroute.audit.variables import LIST_NAMES, Env
from outroute.redaction import mask_url


def differences(
    actual: Env, wanted: Env, other: str, *, ignored: Collection[str] = (), allows_more: bool = False
) -> Iterator[tuple[str, str]]:
    """Each setting that differs, with a sentence that says how. `other` names whose `wanted` are."""
    for name in dict.fromkeys((*wanted, *actual)):
        ours, theirs = actual.get(name, ""), wanted.get(name, "")
        if ours is None or theirs is None or ours == theirs:
            continue
        if not (ours and theirs):
            yield name, f"{name} is set, but not {other}" if ours else f"{name} is not set, but is {other}"
        elif name in LIST_NAMES:
            have, want = ([w for w in text.replace("|", ",").split(",") if w not in ignored] for text in (ours, theirs))
            if missing := sorted(set(want) - set(have), key=want.index):
                yield name, f"{name} lacks {shown(missing[0])}, which it has {other}"
            elif (extra := sorted(set(have) - set(want), key=have.index)) and not allows_more:
                yield name, f"{name} has {shown(extra[0])}, which it lacks {other}"
        elif mask_url(ours) != mask_url(theirs):
            yield name, f"{name} is {shown(ours)}, but {shown(theirs)} {other}"
