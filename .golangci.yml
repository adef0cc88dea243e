version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - gosec
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      # Imports point one way: commands, then the change path and render, then
      # rules and backends.
      rules:
        below-commands:
          files: ["${config-path}/internal/**"]
          deny:
            - pkg: github.com/spf13/cobra
              desc: only commands know about the command line
            - pkg: github.com/autoscale-plus/kubectl-autoscale-plus/pkg
              desc: imports must not point upward
        rules-are-pure:
          files:
            - "${config-path}/internal/{aks,appscaling,builtin,capacity,capi,chart,controlplane,diagnosis,document,dynamix,hpa,impact,karpenter,keda,keyvalue,limitrange,nodegroup,nodepool,number,owner,patch,quota,resourcelist,scene,shell,simulation,trace}/**"
          deny:
            - pkg: k8s.io/client-go
              desc: rules do no I/O
            - pkg: github.com/autoscale-plus/kubectl-autoscale-plus/internal/backend
              desc: rules do no I/O
            - pkg: github.com/autoscale-plus/kubectl-autoscale-plus/internal/change
              desc: imports must not point upward
            - pkg: github.com/autoscale-plus/kubectl-autoscale-plus/internal/render
              desc: imports must not point upward
    gocognit:
      min-complexity: 25
  exclusions:
    presets: [std-error-handling]
    rules:
      # These run programs and open files that their own callers name.
      - path: (^test/|^tools/|_test\.go$)
        linters: [gosec]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/autoscale-plus/kubectl-autoscale-plus]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
