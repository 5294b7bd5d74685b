- id: empanel
  name: Empanel
  description: Has the panel review each branch before it is pushed. It needs `empanel` on the PATH.
  entry: empanel pre-push
  language: system
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
