source: this release's kubectl capi pivot
needs:
  - verbs: [get, list, create, patch, delete]
    targets: [clusters.cluster.x-k8s.io, secrets, configmaps]
    served: ["*.cluster.x-k8s.io"]
    for: moving the objects
