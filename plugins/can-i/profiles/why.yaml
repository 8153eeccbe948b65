source: this release's kubectl capi why
needs:
  - verbs: [get, list]
    targets: [clusters.cluster.x-k8s.io]
    served: ["*.cluster.x-k8s.io"]
    for: reading the cluster's objects
  - {verbs: [get, list], targets: [events, configmaps], for: reading the cluster's objects}
  - {verbs: [get], targets: [secrets], for: reaching the workload cluster}
  - verbs: [get, list]
    namespace: ""
    targets:
      - pods
      - deployments.apps
      - leases.coordination.k8s.io
      - endpointslices.discovery.k8s.io
      - customresourcedefinitions.apiextensions.k8s.io
      - apiservices.apiregistration.k8s.io
      - validatingwebhookconfigurations.admissionregistration.k8s.io
      - mutatingwebhookconfigurations.admissionregistration.k8s.io
    for: checking the controllers
  - {verbs: [get], namespace: "", targets: [pods/log], for: reading the controllers' logs}
  - {verbs: [list], namespace: "", served: ["*.rbac.authorization.k8s.io"], for: checking the controllers' roles, weight: optional}
  - {verbs: [get, list], namespace: "", served: ["*.toolkit.fluxcd.io"], for: following Flux, weight: optional}
