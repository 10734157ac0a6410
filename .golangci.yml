version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - nilerr
    - revive
    - unconvert
    - usetesting
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofumpt]
