version: 1
capturedAt: "2026-12-25T07:59:52Z"
source:
  context: mgmt
  server: https://127.0.0.1:6443
complete: false
asked:
  namespace: team
  cluster: demo
reads:
- in: workload/team/demo
  group: ""
  kind: Node
- in: workload/team/demo
  group: ""
  kind: PersistentVolumeClaim
- in: workload/team/demo
  group: ""
  kind: Pod
  namespace: kube-system
- in: workload/team/demo
  group: apps
  kind: DaemonSet
- in: workload/team/demo
  group: apps
  kind: Deployment
- in: workload/team/demo
  group: apps
  kind: StatefulSet
- in: workload/team/demo
  group: storage.k8s.io
  kind: StorageClass
- in: management
  group: ""
  kind: Event
  namespace: team
- in: management
  group: ""
  kind: Pod
  namespace: capi-system
  labels: app=manager
- in: management
  group: ""
  kind: Pod
  namespace: kubeadm-system
  labels: app=manager
- in: management
  group: ""
  kind: Secret
  namespace: team
  name: demo-kubeconfig
- in: management
  group: addons.cluster.x-k8s.io
  kind: ClusterResourceSet
- in: management
  group: addons.cluster.x-k8s.io
  kind: ClusterResourceSet
  namespace: team
- in: management
  group: addons.cluster.x-k8s.io
  kind: HelmChartProxy
- in: management
  group: addons.cluster.x-k8s.io
  kind: HelmChartProxy
  namespace: team
- in: management
  group: addons.cluster.x-k8s.io
  kind: HelmReleaseProxy
  namespace: team
  labels: cluster.x-k8s.io/cluster-name=demo
- in: management
  group: admissionregistration.k8s.io
  kind: MutatingWebhookConfiguration
- in: management
  group: admissionregistration.k8s.io
  kind: ValidatingWebhookConfiguration
- in: management
  group: apiextensions.k8s.io
  kind: CustomResourceDefinition
  labels: cluster.x-k8s.io/provider
- in: management
  group: apiregistration.k8s.io
  kind: APIService
- in: management
  group: apps
  kind: Deployment
- in: management
  group: bootstrap.cluster.x-k8s.io
  kind: KubeadmConfig
  namespace: team
  labels: cluster.x-k8s.io/cluster-name=demo
- in: management
  group: bootstrap.cluster.x-k8s.io
  kind: KubeadmConfigTemplate
  namespace: team
  name: demo-md
- in: management
  group: cluster.x-k8s.io
  kind: Cluster
  namespace: team
  name: demo
- in: management
  group: cluster.x-k8s.io
  kind: Machine
  namespace: team
  labels: cluster.x-k8s.io/cluster-name=demo
- in: management
  group: cluster.x-k8s.io
  kind: MachineDeployment
  namespace: team
  labels: cluster.x-k8s.io/cluster-name=demo
- in: management
  group: cluster.x-k8s.io
  kind: MachineHealthCheck
  namespace: team
  labels: cluster.x-k8s.io/cluster-name=demo
- in: management
  group: cluster.x-k8s.io
  kind: MachinePool
  namespace: team
  labels: cluster.x-k8s.io/cluster-name=demo
- in: management
  group: cluster.x-k8s.io
  kind: MachineSet
  namespace: team
  labels: cluster.x-k8s.io/cluster-name=demo
- in: management
  group: controlplane.cluster.x-k8s.io
  kind: KubeadmControlPlane
  namespace: team
  name: demo-cp
- in: management
  group: coordination.k8s.io
  kind: Lease
  namespace: capi-system
- in: management
  group: coordination.k8s.io
  kind: Lease
  namespace: kubeadm-system
- in: management
  group: infrastructure.cluster.x-k8s.io
  kind: AcmeCluster
  namespace: team
  name: demo
- in: management
  group: infrastructure.cluster.x-k8s.io
  kind: AcmeMachine
  namespace: team
  labels: cluster.x-k8s.io/cluster-name=demo
- in: management
  group: infrastructure.cluster.x-k8s.io
  kind: AcmeMachineTemplate
  namespace: team
  name: demo-small
- in: management
  group: kustomize.toolkit.fluxcd.io
  kind: Kustomization
- in: management
  group: kustomize.toolkit.fluxcd.io
  kind: Kustomization
  namespace: flux-system
  name: clusters
- in: management
  group: kustomize.toolkit.fluxcd.io
  kind: Kustomization
  namespace: team
failed: []
workloads:
- namespace: team
  cluster: demo
  result: reached
