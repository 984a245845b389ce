"""The settings that each program really starts with."""
