# Filled in by krew/manifest. krew names its one link after the manifest, so only `capi` gives `kubectl capi why`.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: capi
spec:
  version: v@VERSION@
  homepage: "@REPOSITORY@"
  shortDescription: Diagnose, move and reach Cluster API clusters
  description: |
    Four commands for people who run Cluster API:
      why         names the root cause of a stuck cluster
      pivot       moves clusters to another management cluster
      canI        finds the missing permission and the smallest grant
      kubeconfig  explains, tests and fetches kubeconfigs
  caveats: |
    For tab completion, run once:
      kubectl capi completion --install
  platforms:
