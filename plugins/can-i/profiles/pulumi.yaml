source: pulumi-kubernetes 4.32, provider/pkg/await
applies: true
assumes: [deployments, services, configmaps]
each:
  - {verbs: [get, patch, delete], targets: [object], for: managing the object}
  - {verbs: [create], targets: [type], for: managing the object}
  - &wait
    kinds: [services]
    verbs: [list, watch]
    targets: [type, endpoints]
    for: waiting for a Service
    unlessAnnotated: {pulumi.com/skipAwait: "true"}
    instead: 'Or annotate the object with pulumi.com/skipAwait: "true", and Pulumi will not wait for it.'
  - {<<: *wait, kinds: [ingresses.networking.k8s.io], targets: [type, endpoints, services], for: waiting for an Ingress}
  - <<: *wait
    kinds: [deployments.apps]
    targets: [type, replicasets.apps, pods, persistentvolumeclaims]
    for: waiting for a Deployment
  - {<<: *wait, kinds: [statefulsets.apps, daemonsets.apps, jobs.batch, pods], targets: [type, pods], for: waiting for Pods}
  - {<<: *wait, kinds: [], ifAnnotated: pulumi.com/waitFor, targets: [type], for: pulumi.com/waitFor}
  # On delete, skipAwait is honoured for these kinds alone.
  - <<: *wait
    kinds: &skippable [namespaces, pods, replicationcontrollers, daemonsets.apps, deployments.apps, statefulsets.apps, jobs.batch]
    targets: [type]
    for: waiting for a deletion
  - {exceptKinds: *skippable, verbs: [list, watch], targets: [type], for: waiting for a deletion}
  - kinds: [persistentvolumeclaims]
    verbs: [get]
    targets: [storageclasses.storage.k8s.io]
    for: knowing when a claim will bind
    weight: optional
  - {verbs: [list, watch], targets: [events], for: showing warnings, weight: optional}
