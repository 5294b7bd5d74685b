- id: empanel
  name: Empanel
  description: Has the panel review the first branch of each push, which is all that pre-commit passes on. It needs `empanel` on the PATH.
  entry: empanel pre-push
  language: system
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
