# shellcheck shell=bash
# tests/programs: add-ons that judge their own files.
debian prometheus prometheus-alertmanager
