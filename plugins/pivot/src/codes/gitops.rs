//! Codes about appliers: the Flux and Argo CD objects that keep a cluster in step with Git.

kubectl_capi_shared::codes! {
    APPLIER_ACTIVE = "applier-active",
        "Flux or Argo CD would create the objects again on the source",
        "A Kustomization, HelmRelease, ResourceSet or Application applies some of the moving \
         objects. It would put the Cluster back without its Machines or keys, and the source \
         would start to build a second one. Nothing is deleted from the source.\n\n\
         Pass `--suspend-gitops`, which also stops syncing for all else that it applies. If the \
         pivot has begun, suspend it yourself and use `--resume`.";

    APPLIER_SUSPENDED = "applier-suspended",
        "Flux or Argo CD stays suspended on the source",
        "With `--suspend-gitops`, the pivot suspends whatever applies the moving objects, and \
         its parents. They stay suspended after the move, so nothing else that they own is \
         synced either. `--abort` resumes them.\n\n\
         In Git, take the moved objects out of what the source syncs. Only then run the \
         resume commands of the final report: run earlier, they build the cluster a second \
         time.";

    APPLIER_GENERATED = "applier-generated",
        "An ApplicationSet would undo the suspension of an Application",
        "The Application that applies the moving objects is generated, so its ApplicationSet \
         would turn automated sync on again. Nothing was changed.\n\n\
         Turn off automated sync in the ApplicationSet's template, then run the pivot again.";

    APPLIER_NOT_FOUND = "applier-not-found",
        "The objects name a Flux or Argo CD object that is not on the source",
        "Their labels or annotations name a Flux or Argo CD object that the source does not \
         show. It may run in another cluster, where the pivot cannot suspend it, or be left \
         over from an earlier management cluster. Nothing was changed.\n\n\
         Stop it where it runs, or make sure that it is gone. Then pass `--gitops-stopped`, \
         which makes this a warning.";

    APPLIER_IDLE = "applier-idle",
        "A manual sync or Helm upgrade would create the objects again",
        "A Helm release, or a Flux or Argo CD object that is suspended or synced by hand, owns \
         some of the moving objects. It does nothing by itself, so the move goes ahead.\n\n\
         Take the moved objects out of its Git path or chart before anyone syncs or upgrades \
         it on the source.";

    APPLIER_BUSY = "applier-busy",
        "Flux or Argo CD is suspended, but still in the middle of a run",
        "Flux and Argo CD notice a suspension only at their next run, and the current one did \
         not end within `--timeout`. It could still write to the objects, so the pivot \
         stopped.\n\n\
         Let the run finish or end it, then use `--resume`. `--status` says which side holds \
         what.";

    TARGET_PRUNES = "target-prunes",
        "Argo CD on the target could delete the copies",
        "Copies keep their Argo CD tracking label or annotation. An Application of that name \
         on the target takes them for its own, and prunes them if its Git lacks them, which \
         deletes the Cluster. The source still holds everything.\n\n\
         Turn off that Application's `automated.prune` until its Git has the manifests. This \
         is only a warning when it prunes on a manual sync alone. If you may not list the \
         target's Applications, check them another way and pass `--gitops-stopped`.";
}
