//! The protocol, stopped at every write.

use std::collections::HashSet;

use kubectl_capi_shared::journal::{Phase, Side};
use serde_json::{Value, json};

use crate::{
    model::Sides,
    simulation::{
        Model, Run, Weather, World, begin,
        fleet::{Fleet, Objects, assert_safe, assert_same, essence},
        recover, stored,
    },
    step::recover::Intent::{self, Abort, Resume},
};

/// A move of Cluster `x`, and what the two sides must be like after it or after its abort.
struct Story {
    start: World,
    all: bool,
    moving: Vec<String>,
    moved: Sides<Objects>,
    unbroken: Run,
}

fn essences(world: &World) -> Sides<Objects> {
    Sides::from_fn(|side| essence(&world[side].objects()))
}

impl Story {
    fn new(source: Model, all: bool) -> Self {
        let start = Sides { source, target: Model::new(&Fleet::default(), 1_000_000) };
        let unbroken = begin(&start, &["x"], all, Weather::default());
        assert_eq!(unbroken.stopped, None);
        let moved = essences(&unbroken.end);
        let moving = start.source.objects().into_keys().filter(|id| !moved.source.contains_key(id)).collect();
        Self { start, all, moving, moved, unbroken }
    }

    /// Everything of a namespace, under Flux, with a controller that wins one race for its finalizer.
    fn whole() -> Self {
        let mut source = Model::new(
            &Fleet::new("a").cluster("x", 1).flux("x").with("Cluster", "x", json!({"spec": {"paused": false}})),
            0,
        );
        source.stubborn = Some(("Machine", 1));
        Self::new(source, true)
    }

    /// One of two Clusters that share a class, add-ons and a template.
    fn shared() -> Self {
        let fleet = Fleet::new("a").cluster("x", 2).cluster("y", 0).addons(&["x", "y"]).class("base", &["x", "y"]);
        Self::new(Model::new(&fleet.owned("CloudMachineTemplate", "x", &["Cluster/x", "Cluster/y"]), 0), false)
    }

    fn at(&self, phase: Phase) -> World {
        let is_there = |world: &&World| stored(&world.target).is_some_and(|journal| journal.phase == phase);
        self.unbroken.history.iter().find(is_there).unwrap().clone()
    }

    #[track_caller]
    fn assert_safe(&self, world: &World) {
        assert_safe(&self.moving, &world.source.objects(), &world.target.objects());
        assert_eq!((&world.source.teardowns, &world.target.teardowns), (&vec![], &vec![]));
    }

    #[track_caller]
    fn assert_ends(&self, run: &Run, intent: Intent) {
        assert_eq!(run.stopped, None);
        assert!(stored(&run.end.source).is_none() && stored(&run.end.target).is_none());
        self.assert_safe(&run.end);
        let mut end = essences(&run.end);
        if intent == Resume {
            assert_same(&end.source, &self.moved.source);
            assert_same(&end.target, &self.moved.target);
        } else {
            end.target
                .remove("Namespace /a")
                .inspect(|namespace| assert_eq!(*namespace, self.moved.target["Namespace /a"]));
            assert_same(&end.source, &essences(&self.start).source);
            assert_same(&end.target, &Objects::new());
        }
    }

    /// Kills `first` after each write, recovers both ways, and does the same to each recovery, `depth` times over.
    /// Returns the number of different states that were reached.
    fn explore(&self, first: &Run, depth: usize, seed: u64) -> usize {
        let (mut seen, mut level) = (HashSet::new(), first.history.clone());
        for round in 0..=depth {
            let mut next = Vec::new();
            for world in
                level.iter().filter(|world| seen.insert((world.source.fingerprint(), world.target.fingerprint())))
            {
                self.assert_safe(world);
                let Some(journal) = stored(&world.source).filter(|_| round < depth) else { continue };
                for intent in [Resume, Abort] {
                    let run = recover(world, intent, Weather { seed, ..Weather::default() });
                    if intent == Abort && journal.phase.is_committed() {
                        assert_eq!((run.stopped, run.history.len()), (Some("committed"), 0));
                    } else {
                        self.assert_ends(&run, intent);
                    }
                    next.extend(run.history);
                }
            }
            level = next;
        }
        seen.len()
    }
}

#[test]
fn a_move_brings_everything_and_leaves_nothing_of_ours() {
    let story = Story::whole();
    let mut before = essences(&story.start).source;
    let appliers = before.extract_if(.., |id, _| id.starts_with("Kustomization")).map(|(id, _)| id).collect::<Vec<_>>();
    assert_same(&story.moved.target, &before);
    assert_eq!(story.moving.len(), before.len() - 1);
    assert!(appliers.iter().all(|id| story.moved.source[id]["spec"]["suspend"] == true));
}

#[test]
fn killed_after_every_write_and_again_after_every_write_of_the_recovery() {
    let story = Story::whole();
    assert!(story.explore(&story.unbroken, 2, 0) > story.unbroken.history.len());
}

#[test]
fn killed_after_every_write_among_neighbours_with_the_writes_shuffled() {
    let story = Story::shared();
    let shuffled = begin(&story.start, &["x"], story.all, Weather { seed: 7, ..Weather::default() });
    story.assert_ends(&shuffled, Resume);
    assert!(story.explore(&shuffled, 1, 11) > shuffled.history.len());
}

#[test]
fn any_write_may_fail_or_lose_its_answer() {
    let story = Story::whole();
    let aborting = recover(&story.at(Phase::Verified), Abort, Weather::default()).history.len();
    for applied in [true, false] {
        let weather = |failing| Weather { failing: Some(failing), applied, ..Weather::default() };
        let moves = (1..=story.unbroken.history.len()).map(|n| (begin(&story.start, &["x"], true, weather(n)), Resume));
        let aborts = (1..=aborting).map(|n| (recover(&story.at(Phase::Verified), Abort, weather(n)), Abort));
        for (run, intent) in moves.chain(aborts) {
            story.assert_ends(&run, intent);
        }
    }
}

#[test]
fn a_side_may_be_lost_after_any_write_and_may_come_back() {
    let story = Story::whole();
    let lose = |world: &World, side, intent| recover(world, intent, Weather { lost: Some(side), ..Weather::default() });
    for world in &story.unbroken.history {
        if let Some(journal) = stored(&world.target) {
            let run = lose(world, Side::Source, Resume);
            assert_eq!(run.stopped, (journal.phase < Phase::Verified).then_some("copy-unverified"));
            if run.stopped.is_none() {
                assert_same(&essences(&run.end).target, &story.moved.target);
                assert_eq!(recover(&run.end, Abort, Weather::default()).stopped, Some("committed"));
                story.assert_ends(&recover(&run.end, Resume, Weather::default()), Resume);
            }
        }
        if stored(&world.source).is_some() {
            let (run, held) = (lose(world, Side::Target, Abort), world.source.objects());
            assert_eq!(
                run.stopped,
                story.moving.iter().any(|id| !held.contains_key(id)).then_some("source-incomplete")
            );
            if run.stopped.is_none() {
                assert_same(&essences(&run.end).source, &essences(&story.start).source);
                story.assert_ends(&recover(&run.end, Abort, Weather::default()), Abort);
            }
        }
    }
}

#[test]
fn d6_what_changed_on_the_source_after_the_copy_is_copied_again() {
    let story = Story::shared();
    let mut world = story.at(Phase::Verified);
    world.source.load(&Fleet::new("a").machine("x", 2));
    world.source.edit("CloudCluster", "x", json!({"spec": {"region": "south"}}));
    world.source.edit("Secret", "x-1", Value::Null);
    let run = recover(&world, Resume, Weather::default());
    let target = run.end.target.objects();
    assert_eq!((run.stopped, &target["CloudCluster a/x"]["spec"]["region"]), (None, &json!("south")));
    assert!(target.contains_key("CloudMachine a/x-2") && !target.contains_key("Secret a/x-1"));
}

#[test]
fn d2_a_source_unpaused_after_the_commit_is_paused_again_and_what_it_built_stops_the_clean() {
    let story = Story::shared();
    let mut world = story.at(Phase::Clean);
    world.source.edit("Cluster", "x", json!({"spec": {"paused": null}}));
    world.source.load(&Fleet::new("a").machine("x", 2));
    let run = recover(&world, Resume, Weather::default());
    assert_eq!(run.stopped, Some("not-on-target"));
    assert_eq!(run.end.source.objects()["Cluster a/x"]["spec"]["paused"], true);
    assert_eq!(run.end.source.objects().len(), world.source.objects().len());
}

#[test]
fn nothing_is_deleted_that_the_target_has_lost() {
    let mut world = Story::whole().at(Phase::Clean);
    world.target.edit("Secret", "x-ca", Value::Null);
    let run = recover(&world, Resume, Weather::default());
    assert_eq!((run.stopped, run.end.source.objects().len()), (Some("not-on-target"), world.source.objects().len()));
}

#[test]
fn an_abort_keeps_the_copy_when_the_original_is_gone() {
    let mut world = Story::whole().at(Phase::Verified);
    world.source.edit("Cluster", "x", Value::Null);
    let run = recover(&world, Abort, Weather::default());
    assert_eq!((run.stopped, run.end.target.objects().len()), (Some("source-changed"), world.target.objects().len()));
}

#[test]
fn a_cluster_that_is_back_on_the_source_stops_the_activation() {
    let mut world = Story::whole().at(Phase::Activate);
    world.source.load(&Fleet::new("a").cluster("x", 0));
    let run = recover(&world, Resume, Weather::default());
    assert_eq!(run.stopped, Some("source-changed"));
    assert_eq!(run.end.target.objects()["Cluster a/x"]["spec"]["paused"], true);
}

#[test]
fn d10_a_controller_that_wins_every_race_sees_a_deletion_only_if_it_says_that_it_is_paused() {
    let fleet = Fleet::new("a").cluster("x", 1);
    let mut source = Model::default();
    source.stubborn = Some(("CloudMachine", usize::MAX));
    let mut confirming = source.clone();
    confirming.load(&fleet);
    let story = Story::new(confirming, true);
    story.explore(&story.unbroken, 1, 0);

    source.silent = Some("CloudMachine");
    source.load(&fleet);
    let run = begin(&Sides { source, ..story.start }, &["x"], true, Weather::default());
    assert_eq!(run.stopped, Some("finalizer-contested"));
    let ever_terminating =
        |world: &World| world.source.objects().values().any(|o| !o["metadata"]["deletionTimestamp"].is_null());
    assert!(!run.history.iter().any(ever_terminating));
}

#[test]
fn the_second_of_two_neighbours_joins_what_the_first_brought() {
    let story = Story::shared();
    let run = begin(&story.unbroken.end, &["y"], true, Weather::default());
    assert_eq!(run.stopped, None);
    assert_same(&essences(&run.end).target, &essences(&story.start).source);
    assert_eq!(Vec::from_iter(run.end.source.objects().into_keys()), ["Namespace /a"]);
}
