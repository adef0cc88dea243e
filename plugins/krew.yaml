# The source of the krew manifest. `make dist` fills in the version, the download
# location and each archive's checksum, and writes dist/autoscale-plus.yaml.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: autoscale-plus
spec:
  version: ${VERSION}
  shortDescription: Change, explain and undo scaling settings
  description: |
    Manages HorizontalPodAutoscalers, quotas, limit ranges, node pools, control
    planes and AWS scaling policies by flags or from files, where the built-in
    autoscale command can only create an HPA. Every change can be previewed,
    lands safely on one object or thousands, and can be undone. It also says
    why an HPA is not scaling, and replays a load against a proposed setting.
    Nothing is installed in the cluster.
  caveats: |
    Tab completion needs one more link, which the setup command makes.
  platforms:
    - selector:
        matchLabels: {os: linux, arch: amd64}
      uri: ${DOWNLOAD_URL}/kubectl-autoscale-plus_${VERSION}_linux_amd64.tar.gz
      sha256: "${SHA256_linux_amd64}"
      bin: kubectl-autoscale_plus
    - selector:
        matchLabels: {os: linux, arch: arm64}
      uri: ${DOWNLOAD_URL}/kubectl-autoscale-plus_${VERSION}_linux_arm64.tar.gz
      sha256: "${SHA256_linux_arm64}"
      bin: kubectl-autoscale_plus
    - selector:
        matchLabels: {os: darwin, arch: amd64}
      uri: ${DOWNLOAD_URL}/kubectl-autoscale-plus_${VERSION}_darwin_amd64.tar.gz
      sha256: "${SHA256_darwin_amd64}"
      bin: kubectl-autoscale_plus
    - selector:
        matchLabels: {os: darwin, arch: arm64}
      uri: ${DOWNLOAD_URL}/kubectl-autoscale-plus_${VERSION}_darwin_arm64.tar.gz
      sha256: "${SHA256_darwin_arm64}"
      bin: kubectl-autoscale_plus
    - selector:
        matchLabels: {os: windows, arch: amd64}
      uri: ${DOWNLOAD_URL}/kubectl-autoscale-plus_${VERSION}_windows_amd64.zip
      sha256: "${SHA256_windows_amd64}"
      bin: kubectl-autoscale_plus.exe
    - selector:
        matchLabels: {os: windows, arch: arm64}
      uri: ${DOWNLOAD_URL}/kubectl-autoscale-plus_${VERSION}_windows_arm64.zip
      sha256: "${SHA256_windows_arm64}"
      bin: kubectl-autoscale_plus.exe
