# For the ServiceAccount that a Kustomization applies as, which is spec.serviceAccountName if that is set.
source: Flux's kustomize-controller, internal/controller/kustomization_controller.go
applies: true
assumes: [deployments, services, configmaps]
each:
  - {verbs: [get, patch], targets: [object], for: applying the object}
  - {verbs: [create], targets: [type], for: applying the object}
  - {verbs: [delete], targets: [object], for: pruning, instead: "Or set spec.prune: false on the Kustomization."}
  - &health
    kinds: [deployments.apps]
    verbs: [list]
    targets: [replicasets.apps, pods]
    for: health checks
    instead: Or leave spec.wait and spec.healthChecks out of the Kustomization.
  - {<<: *health, kinds: [statefulsets.apps], targets: [pods]}
