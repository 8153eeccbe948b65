# Modelled faults, each made in a copy of the recorded healthy cluster. A merge patch applies to the workers' objects of
# its kind, or to the Cluster. The copy is half an hour older than the recording.
paused:
  Cluster: {spec: {paused: true}}
  MachineDeployment: {spec: {replicas: 4}}
no-template:
  MachineDeployment: {spec: {template: {spec: {infrastructureRef: {name: well-md0}}}}}
version-skew:
  MachineDeployment: {spec: {template: {spec: {version: v1.35.0}}}}
never-joined:
  Machine:
    status:
      nodeRef: null
      conditions:
      - {type: BootstrapConfigReady, status: "True", reason: Ready, lastTransitionTime: &then "2026-12-29T05:14:19Z"}
      - {type: InfrastructureReady, status: "True", reason: Ready, lastTransitionTime: *then}
      - {type: NodeHealthy, status: Unknown, reason: InspectionFailed, message: Waiting for a Node, lastTransitionTime: *then}
node-down:
  Machine:
    status:
      conditions:
      - {type: InfrastructureReady, status: "True", reason: Ready, lastTransitionTime: *then}
      - {type: NodeHealthy, status: Unknown, reason: NodeHealthyUnknown, message: Kubelet stopped posting node status., lastTransitionTime: *then}
drain-blocked:
  Machine:
    metadata: {deletionTimestamp: *then}
    status:
      conditions:
      - {type: InfrastructureReady, status: "True", reason: Ready, lastTransitionTime: *then}
      - type: Deleting
        status: "True"
        reason: DrainingNode
        lastTransitionTime: *then
        message: |-
          Drain not completed yet:
          * Pod db/postgres-0: cannot evict pod as it would violate the pod's disruption budget. The disruption budget postgres needs 1 healthy pods and has 1 currently
