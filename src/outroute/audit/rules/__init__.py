"""The table of rules."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    slug: str
    summary: str
    advice: str


RULES = {
    rule.slug: rule
    for rule in (
        Rule("inside-call-proxied", "An inside call goes to the proxy.", "Add its host to the bypass list."),
        Rule("outside-call-direct", "An outside call goes direct.", "Give the program the proxy."),
        Rule("call-fails", "A call fails before it is made.", "Mend the setting that the client refuses."),
    )
}
