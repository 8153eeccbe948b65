source: Helm 3 and 4.2, pkg/kube and pkg/storage/driver/secrets.go
applies: true
assumes: [deployments, services, configmaps]
needs:
  - {verbs: [get, list, create, update, delete], targets: [secrets], for: storing releases}
  - {verbs: [create, patch], targets: [namespaces], for: --create-namespace, weight: optional}
each:
  - {verbs: [get, patch, delete], targets: [object], for: managing the object}
  - {verbs: [create], targets: [type], for: managing the object}
  - {ifAnnotated: helm.sh/hook, kinds: [jobs.batch, pods], verbs: [list, watch], targets: [type], for: waiting for a hook}
  - &wait
    kinds: [deployments.apps]
    verbs: [list]
    targets: [replicasets.apps]
    for: --wait
    instead: Or leave out --wait, and the flags that imply it.
  - {<<: *wait, kinds: [replicasets.apps, replicationcontrollers], targets: [pods]}
  - {<<: *wait, kinds: [deployments.apps, statefulsets.apps], targets: [pods], for: --wait in Helm 4}
  - {<<: *wait, kinds: [], verbs: [list, watch], targets: [type], for: --wait in Helm 4}
