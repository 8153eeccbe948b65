source: client-go 0.37, tools/cache/reflector.go
assumes: [pods]
each:
  - {verbs: [list, watch], targets: [type], for: filling the cache}
needs:
  - {verbs: [get, create, update], targets: [leases.coordination.k8s.io], for: leader election, weight: optional}
  - {verbs: [create, patch], targets: [events], for: recording Events, weight: optional}
