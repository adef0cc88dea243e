# Two made-up providers that follow Cluster API's contracts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sandboxmachinetemplates.infrastructure.example.com}
spec:
  group: infrastructure.example.com
  names: {kind: SandboxMachineTemplate, plural: sandboxmachinetemplates}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostedplanes.hosted.example.com
  labels: {cluster.x-k8s.io/v1beta2: v1alpha1_v1alpha2}
spec:
  group: hosted.example.com
  names: {kind: HostedPlane, plural: hostedplanes}
  scope: Namespaced
  versions:
  - {name: v1alpha2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
