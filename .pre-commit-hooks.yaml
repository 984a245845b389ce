- id: outroute-audit
  name: outroute audit
  description: Find calls that would take the wrong way round the HTTP proxy.
  language: python
  entry: outroute audit
  # Facts come from several files, so the whole folder is read. Override `args` to name another.
  args: [-f, .]
  pass_filenames: false
  files: \.(ya?ml|json)$
