version: 2
project_name: kubectl-autoscale-plus

builds:
  - main: ./cmd/kubectl-autoscale-plus
    # The only spelling under which kubectl finds `kubectl autoscale-plus`.
    binary: kubectl-autoscale_plus
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X {{ .ModulePath }}/pkg/plugin.version=v{{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "{{ .ProjectName }}_v{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE]

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ incpatch .Version }}-dev.g{{ .ShortCommit }}"
