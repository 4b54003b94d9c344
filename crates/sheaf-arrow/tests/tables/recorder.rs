//! Recordings: what they hold, and what is left of them when something goes wrong.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use sheaf_arrow::arrow_array::ArrowPrimitiveType;
use sheaf_arrow::arrow_array::cast::AsArray;
use sheaf_arrow::arrow_array::types::{Float32Type, UInt32Type, UInt64Type};
use sheaf_arrow::{Error, Export, RecordBatch, Recorder, RecorderBuilder};
use sheaf_ecs::prelude::*;

use crate::support::*;

/// Tells a copy of this program that it is the child of a test, and where to record.
const CHILD_FOLDER: &str = "SHEAF_TEST_RECORDING";

#[derive(Resource, Data, Clone)]
struct Score(u32);

fn flock(birds: u32) -> World {
    let mut world = new_world();
    world.spawn_batch((0..birds).map(|bird| Position { x: 0.0, y: bird as f32 }));
    world
}

fn fly(world: &mut World) {
    world.query_mut::<&mut Position>().for_each(|position| position.x += 1.0);
}

fn birds(folder: &Path, world: &World) -> RecorderBuilder {
    Recorder::builder(folder)
        .entities("birds", Export::query(world.parse_query("Position").unwrap()))
}

/// The files that a reader of the table sees, in order.
fn parts(table: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = table.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "parquet"));
    paths.sort();
    paths
}

fn batches(table: &Path) -> Vec<RecordBatch> {
    let open = |path| ParquetRecordBatchReaderBuilder::try_new(File::open(path).unwrap()).unwrap();
    let readers = parts(table).into_iter().map(|path| open(path).build().unwrap());
    readers.flatten().map(Result::unwrap).collect()
}

fn column<T: ArrowPrimitiveType>(table: &Path, name: &str) -> Vec<T::Native> {
    batches(table).iter().flat_map(|batch| numbers::<T>(batch, name)).flatten().collect()
}

/// Checks that the table has whole steps from 0 on, with the right values, and gives their number.
fn count_whole_steps(table: &Path, birds: usize) -> usize {
    let steps = column::<UInt64Type>(table, "step");
    assert!(steps.len().is_multiple_of(birds));
    assert!(steps.iter().copied().eq((0..steps.len()).map(|row| (row / birds) as u64)));
    assert!(
        column::<Float32Type>(table, "Position.x")
            .into_iter()
            .eq(steps.iter().map(|step| *step as f32))
    );
    steps.len() / birds
}

/// Runs the test `name` of this module in another process, after the shell commands `set_up`.
#[cfg(unix)]
fn child(name: &str, folder: &Path, set_up: &str) -> Command {
    let mut command = Command::new("sh");
    command
        .args(["-c", &format!("{set_up} exec \"$@\""), "sh"])
        .arg(std::env::current_exe().unwrap());
    command.args(["--exact", &format!("recorder::{name}"), "--nocapture"]);
    command.env(CHILD_FOLDER, folder).stdout(Stdio::piped());
    command
}

#[test]
fn every_nth_step_is_recorded_with_resources_and_constants() {
    let folder = tempfile::tempdir().unwrap();
    let mut world = flock(2);
    let builder =
        birds(folder.path(), &world).every(3).resources(["Score"]).constant("run", "fast");
    let mut recorder = builder.start(&world).unwrap();
    for step in 0..8 {
        assert_eq!(recorder.record(&world, step).unwrap(), step % 3 == 0);
        fly(&mut world);
        world.insert_resource(Score(step as u32));
    }
    recorder.finish().unwrap();

    let birds = folder.path().join("birds");
    let batch = &batches(&birds)[0];
    assert_eq!(names(batch), ["step", "timeline", "run", "entity", "Position.x", "Position.y"]);
    assert_eq!(batch["run"].as_string::<i32>().value(5), "fast");
    assert_eq!(column::<UInt64Type>(&birds, "step"), [0, 0, 3, 3, 6, 6]);
    assert_eq!(column::<Float32Type>(&birds, "Position.x"), [0.0, 0.0, 3.0, 3.0, 6.0, 6.0]);
    let resources = &batches(&folder.path().join("resources"))[0];
    assert_eq!(names(resources), ["step", "timeline", "run", "Score"]);
    assert_eq!(numbers::<UInt32Type>(resources, "Score"), [None, Some(2), Some(5)]);
}

#[test]
fn a_rollback_or_a_load_starts_a_timeline_and_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let mut world = flock(1);
    let mut recorder = birds(folder.path(), &world).start(&world).unwrap();
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, fly);
    let mut run = |world: &mut World, recorder: &mut Recorder, steps| {
        for _ in 0..steps {
            schedule.step(world).unwrap();
            recorder.record(world, world.time().steps()).unwrap();
        }
    };
    run(&mut world, &mut recorder, 1);
    let mut early = Vec::new();
    world.save(&mut early).unwrap();
    run(&mut world, &mut recorder, 1);
    let snapshot = world.snapshot().unwrap();
    run(&mut world, &mut recorder, 1);
    recorder.flush().unwrap();
    world.restore(&snapshot).unwrap();
    run(&mut world, &mut recorder, 2);
    let mut late = Vec::new();
    world.save(&mut late).unwrap();
    world.load(&*early).unwrap();
    run(&mut world, &mut recorder, 1);
    world.load(&*late).unwrap();
    recorder.new_timeline();
    run(&mut world, &mut recorder, 1);
    drop(recorder);

    let table = folder.path().join("birds");
    assert_eq!(column::<UInt64Type>(&table, "step"), [1, 2, 3, 3, 4, 2, 5]);
    assert_eq!(column::<UInt32Type>(&table, "timeline"), [0, 0, 0, 1, 1, 2, 3]);
    assert_eq!(column::<Float32Type>(&table, "Position.x"), [1.0, 2.0, 3.0, 3.0, 4.0, 2.0, 5.0]);
}

#[test]
fn a_folder_with_anything_in_it_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let world = flock(1);
    let mut first = birds(folder.path(), &world).start(&world).unwrap();
    let error = birds(folder.path(), &world).start(&world).unwrap_err();
    assert!(error.to_string().contains("the folder is not empty"), "{error}");

    let intruder = folder.path().join("birds/part-000000.parquet");
    fs::write(&intruder, "mine").unwrap();
    first.record(&world, 0).unwrap();
    assert!(first.finish().unwrap_err().to_string().contains("it exists already"));
    assert_eq!(fs::read(&intruder).unwrap(), b"mine");
}

#[test]
fn a_mistake_in_the_options_is_found_before_any_folder_is_made() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("run");
    let world = flock(1);
    let some = || Export::world().components([]);
    for (builder, cause) in [
        (Recorder::builder(&folder), "nothing to record"),
        (birds(&folder, &world).every(0), "every 0 steps"),
        (birds(&folder, &world).entities("birds", some()), "two tables"),
        (birds(&folder, &world).entities("../up", some()), "cannot be called"),
        (birds(&folder, &world).entities("all", Export::world()), "list its `components`"),
        (birds(&folder, &world).constant("step", 1), "two columns"),
        (birds(&folder, &world).resources(["Scor"]), "did you mean `Score`?"),
    ] {
        let error = builder.start(&world).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert!(!folder.exists());
    }
}

#[test]
fn a_recording_of_no_rows_still_has_its_columns() {
    let folder = tempfile::tempdir().unwrap();
    let world = flock(0);
    let mut recorder = birds(folder.path(), &world).start(&world).unwrap();
    recorder.record(&world, 0).unwrap();
    recorder.finish().unwrap();
    let [path] = &*parts(&folder.path().join("birds")) else { panic!("there is one file") };
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path).unwrap()).unwrap();
    assert_eq!(reader.schema().fields().len(), 5);
}

#[test]
fn a_slow_run_is_flushed_by_the_clock() {
    let folder = tempfile::tempdir().unwrap();
    let world = flock(1);
    let builder = birds(folder.path(), &world).every(100).flush_after(Duration::ZERO);
    let mut recorder = builder.start(&world).unwrap();
    (0..5).for_each(|step| _ = recorder.record(&world, step).unwrap());
    assert_eq!(parts(&folder.path().join("birds")).len(), 1);
}

#[test]
fn after_a_failed_write_no_step_is_taken_and_none_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let table = folder.path().join("birds");
    let away = folder.path().join("away");
    let mut world = flock(3);
    let mut recorder = birds(folder.path(), &world).buffer_bytes(1).start(&world).unwrap();
    for step in 0..4 {
        if step == 2 {
            fs::rename(&table, &away).unwrap();
            (0..3)
                .for_each(|_| assert!(matches!(recorder.record(&world, 2), Err(Error::Io { .. }))));
            fs::rename(&away, &table).unwrap();
        }
        recorder.record(&world, step).unwrap();
        fly(&mut world);
    }
    recorder.finish().unwrap();
    assert_eq!(count_whole_steps(&table, 3), 4);
    assert_eq!(column::<UInt32Type>(&table, "timeline"), [0; 12]);
}

/// A limit on the size of files makes a write fail halfway, as a full disk does.
#[test]
#[cfg(unix)]
fn a_full_disk_leaves_whole_files_and_no_litter() {
    if let Some(folder) = std::env::var_os(CHILD_FOLDER) {
        let mut world = flock(100);
        let mut recorder = birds(folder.as_ref(), &world).start(&world).unwrap();
        for step in 0..1000 {
            recorder.record(&world, step).unwrap();
            fly(&mut world);
            if step == 1 {
                recorder.flush().unwrap();
            }
        }
        world.spawn_batch((0..50_000).map(|bird| Position { x: (bird as f32).sin(), y: 0.0 }));
        recorder.record(&world, 1000).unwrap();
        let Err(Error::Io { source, .. }) = recorder.flush() else {
            panic!("the file was written")
        };
        assert_eq!(source.kind(), std::io::ErrorKind::FileTooLarge);
        assert!(recorder.record(&world, 1001).is_err());
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let name = "a_full_disk_leaves_whole_files_and_no_litter";
    let output = child(name, folder.path(), "trap '' XFSZ; ulimit -f 64;").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let table = folder.path().join("birds");
    assert_eq!(count_whole_steps(&table, 100), 2);
    assert_eq!(table.read_dir().unwrap().count(), 1);
}

#[test]
#[cfg(unix)]
fn what_a_killed_run_had_flushed_stays_readable() {
    const BIRDS: u32 = 500;
    if let Some(folder) = std::env::var_os(CHILD_FOLDER) {
        let mut world = flock(BIRDS);
        let builder = birds(folder.as_ref(), &world).buffer_bytes(30_000);
        let mut recorder = builder.start(&world).unwrap();
        for step in 0.. {
            recorder.record(&world, step).unwrap();
            fly(&mut world);
            if step % 10 == 9 {
                recorder.flush().unwrap();
                println!("flushed");
            }
        }
    }
    // The child spends nearly all of its time writing, so these kills land in the middle of files.
    for delay in [0, 1, 3, 7] {
        let folder = tempfile::tempdir().unwrap();
        let name = "what_a_killed_run_had_flushed_stays_readable";
        let mut run = child(name, folder.path(), "").spawn().unwrap();
        let mut lines = BufReader::new(run.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert!(lines.by_ref().filter(|line| line.ends_with("flushed")).nth(1).is_some());
        std::thread::sleep(Duration::from_millis(delay));
        run.kill().unwrap();
        assert_eq!(run.wait().unwrap().code(), None);
        let flushes = 2 + lines.count();
        assert!(count_whole_steps(&folder.path().join("birds"), BIRDS as usize) >= flushes * 10);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn memory_does_not_grow_with_the_run() {
    #[derive(Component, Data, Clone)]
    struct Wide([f64; 16]);

    let peak_kib = || {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find(|line| line.starts_with("VmHWM:")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()
    };
    if let Some(folder) = std::env::var_os(CHILD_FOLDER) {
        let mut world = new_world();
        world.spawn_batch((0..2000).map(|_| Wide([0.0; 16])));
        let export = Export::query(world.parse_query("Wide").unwrap());
        let builder = Recorder::builder(folder).entities("wide", export).buffer_bytes(1 << 20);
        let mut recorder = builder.start(&world).unwrap();
        (0..20).for_each(|step| _ = recorder.record(&world, step).unwrap());
        let warm = peak_kib();
        // These steps are 16 MB.
        (20..80).for_each(|step| _ = recorder.record(&world, step).unwrap());
        assert!(peak_kib() - warm < 4096, "{warm} KiB grew to {}", peak_kib());
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let output = child("memory_does_not_grow_with_the_run", folder.path(), "").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(parts(&folder.path().join("wide")).len(), 20);
}
