"""The flags of Kubernetes' Go programs."""

from collections.abc import Sequence


def parse_flags(arguments: Sequence[str]) -> dict[str, str]:
    """`--name=value` and `--name value`; a bare flag is "true". The last one wins."""
    flags = {}
    for index, argument in enumerate(arguments):
        if argument.startswith("-"):
            name, equals, value = argument.lstrip("-").partition("=")
            if not equals:
                following = arguments[index + 1] if index + 1 < len(arguments) else "-"
                value = "true" if following.startswith("-") else following
            flags[name] = value
    return flags


def comma_list(value: object) -> list[str]:
    """The items of a comma-separated string, or of a list of such strings."""
    texts = value if isinstance(value, list) else [value]
    return [item.strip() for text in texts if isinstance(text, str) for item in text.split(",") if item.strip()]
