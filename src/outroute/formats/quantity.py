"""Kubernetes' resource quantities, such as `250m` and `64Mi`."""

import re
from fractions import Fraction

_FACTORS = {
    **{suffix: Fraction(1000) ** power for power, suffix in enumerate(("n", "u", "m", "", *"kMGTPE"), -3)},
    **{f"{suffix}i": Fraction(1024) ** power for power, suffix in enumerate("KMGTPE", 1)},
}
_QUANTITY = re.compile(r"\+?((?:[0-9]{1,30}\.?[0-9]{0,30}|\.[0-9]{1,30})(?:[eE][-+]?[0-9]{1,2})?)([A-Za-z]{0,2})")


def parse_quantity(value: object) -> Fraction | None:
    """None for what is not one, such as a placeholder."""
    match = _QUANTITY.fullmatch(str(value).strip())
    return Fraction(match[1]) * _FACTORS[match[2]] if match and match[2] in _FACTORS else None


def write_quantity(amount: Fraction) -> str:
    """As the API server would, so that an object read back from it is unchanged."""
    suffix = next((s for s in ("Gi", "Mi", "Ki", "") if amount and amount % _FACTORS[s] == 0), "m" if amount else "")
    return f"{amount // _FACTORS[suffix]}{suffix}"
