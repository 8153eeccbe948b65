# Its identity in the management cluster.
source: cluster-autoscaler, cloudprovider/clusterapi
allNamespaces: true
needs:
  - verbs: [list, watch]
    targets: [machinedeployments.cluster.x-k8s.io, machinesets.cluster.x-k8s.io, machines.cluster.x-k8s.io]
    served: [machinepools.cluster.x-k8s.io]
    for: finding node groups
  - verbs: [get, patch, update]
    targets: [machinedeployments.cluster.x-k8s.io/scale, machinesets.cluster.x-k8s.io/scale]
    served: [machinepools.cluster.x-k8s.io/scale]
    for: scaling
  - {verbs: [get, update], targets: [machines.cluster.x-k8s.io], for: marking a Machine for removal}
  - {verbs: [list, watch], served: ["*machinetemplates.infrastructure.cluster.x-k8s.io"], for: reading a group's capacity}
