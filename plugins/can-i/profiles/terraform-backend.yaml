source: Terraform, internal/backend/remote-state/kubernetes/client.go
needs:
  - {verbs: [get, list, create, update, delete], targets: [secrets], for: storing the state}
  - {verbs: [get, create, update, delete], targets: [leases.coordination.k8s.io], for: locking the state}
