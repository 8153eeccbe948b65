//! Codes about a pivot that has begun: why a run stopped, and what it noticed on the way.

kubectl_capi_shared::codes! {
    INTERRUPTED = "interrupted",
        "The pivot stopped before its end, and nothing is running it",
        "The run got a signal, or its process is gone. The report says which side holds what. \
         The clusters keep running, but may be paused, and then nothing heals or scales them.\n\n\
         Go on with `--resume`, or undo it with `--abort` if it has not reached its commit. \
         Do not unpause anything by hand.";

    REQUEST_FAILED = "request-failed",
        "A request to one side failed for good",
        "The server refused the request, or stayed unreachable while it was retried. The \
         finding quotes the error, and the report says which side holds what.\n\n\
         Fix the cause, then use `--resume`, or `--abort` before the commit. For a side that \
         will never come back, use `--abort --target-lost` or `--resume --source-lost`.";

    LOCK_LOST = "lock-lost",
        "Another run took the pivot over",
        "This run was asleep or cut off for long enough that a `--resume` or `--abort` took \
         the lock. It stopped, and cannot tell what the sides hold now.\n\n\
         Run `kubectl capi pivot --status`. The other run may have finished or undone the \
         move since.";

    MOVE_BLOCKED = "move-blocked",
        "A provider has not released an object for the move",
        "A provider keeps the annotation `clusterctl.cluster.x-k8s.io/block-move` on an \
         object until it has stopped working on it. It was still there after `--timeout`. The \
         source is paused and holds everything.\n\n\
         Read that provider's log, then use `--resume` or `--abort`. Do not remove the \
         annotation while the provider is working.";

    PAUSE_UNCONFIRMED = "pause-unconfirmed",
        "A controller has not confirmed the pause",
        "An object still did not report `Paused=True` after `--timeout`, so its controller \
         may be down or may still be acting on it. The source holds everything.\n\n\
         Check that the controller is running on the side that the finding names, then use \
         `--resume` or `--abort`.";

    KEEPS_CHANGING = "keeps-changing",
        "Something keeps undoing the pivot's writes to an object",
        "The object changed under every attempt to write it, or the same change had to be \
         made again and again. A GitOps tool or an operator that lifts the pause is the usual \
         cause. The report says which side holds what.\n\n\
         The object's `managedFields` name the writer. Stop it, then use `--resume`.";

    SOURCE_CHANGED = "source-changed",
        "The source changed in a way that the pivot cannot follow",
        "Before the first write: the Clusters, or what applies them, changed while the plan was \
         being made or read. Nothing was changed, so run the pivot again.\n\n\
         Before the commit: something deleted or replaced a Cluster on the source. The paused \
         copy may be all that is left, so it stays. Follow \"By hand\" in the manual's page \
         on pivot.\n\n\
         After the commit: something created an object again on the source, and the target \
         stays paused. Stop what applies it. Pause it and all that it made, clear their \
         finalizers and delete them, then use `--resume`.";

    TARGET_CHANGED = "target-changed",
        "The target's controllers built something under a copy",
        "Someone unpaused a copy for a time, and the target created objects that may stand \
         for real machines. Removing the copy would orphan them, so the run stopped. The \
         source holds the original.\n\n\
         Remove by hand the real resources behind the objects named. Then clear their \
         finalizers, delete them, and run the same command again.";

    NOT_ON_TARGET = "not-on-target",
        "The target lacks an object after the commit",
        "Either the source gained an object after the copy was verified, or a copy was \
         deleted on the target. Nothing more is deleted from the source, and nothing more is \
         unpaused.\n\n\
         If the source still has the object, create it on the target, paused; or, if it \
         stands for nothing real, clear its finalizers and delete it. If neither side has the \
         Cluster, restore the backup with `--from-directory` and another `--journal-namespace`. \
         Then use `--resume`.";

    FINALIZER_CONTESTED = "finalizer-contested",
        "A controller keeps putting its finalizer back",
        "The pivot clears an object's finalizers before it deletes it, so that no controller \
         sees the deletion and destroys the real resource. This controller restored its \
         finalizer at every try and does not report `Paused=True`, so the object was left in \
         place. The freeze rehearses this, so it most often shows before anything is copied.\n\n\
         Scale that controller to zero on the side that the finding names, and use `--resume`. \
         Before the commit, `--abort` works too.";

    NOT_ADOPTED = "not-adopted",
        "The target has not taken over every Machine yet",
        "The move itself is complete: the target holds everything and is unpaused. Within \
         `--timeout`, its controllers did not find every Node or report the infrastructure as \
         provisioned. They may lack credentials, or a route to the cloud or the workload \
         cluster.\n\n\
         Run the finding's `why` command against the target. `--resume` waits again, and \
         `--resume --no-wait` ends the pivot without waiting.";

    MACHINES_DIFFER = "machines-differ",
        "The target does not have the Machines that the source had",
        "The target holds everything and is unpaused, but the number, names or provider IDs \
         of the Machines have changed. It may be building replacements, or carrying out a \
         scale that was made while the Cluster was paused.\n\n\
         Look at the Machines on the target now. If they are as you want them, end the pivot \
         with `--resume --no-wait`.";

    EDIT_CARRIED = "edit-carried",
        "An edit on the source after the commit was made on the target too",
        "Someone changed an object while the source was being emptied, and the target's copy \
         now has that change. The finding names the fields. If the edit can add or replace \
         Machines, they are no longer compared with the source's.\n\n\
         Nothing needs doing, unless the edit was a mistake: then undo it on the target.";

    EDIT_DROPPED = "edit-dropped",
        "A change on the source after the commit did not reach the target",
        "The change was a deletion, or an edit to a bare metal host or to an object that the \
         target already manages. The target keeps what it has. The finding names the fields.\n\n\
         If the change is wanted, make it again on the target.";

    LATE_WRITE = "late-write",
        "An earlier run's write arrived late, or still could",
        "A run that was taken over created a copy too late. The copy is paused and is never \
         activated. If it still has the annotation `kubectl-capi/pivot-copy` when no pivot is \
         under way, clear its finalizers and delete it.\n\n\
         After an abort, this can also mean that the server refused writes to an object, so a \
         sleeping run could still pause it. Make sure that no such process is left.";

    STILL_PAUSED = "still-paused",
        "A Cluster that was paused before the move is still paused",
        "The pivot restores `spec.paused` to what it was. The target holds the Cluster but \
         does not reconcile it, so its adoption was not checked.\n\n\
         When the reason for the pause has passed, unpause it on the target.";
}
