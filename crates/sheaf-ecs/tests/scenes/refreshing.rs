//! A file is reloaded once it is whole.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sheaf_ecs::prelude::*;
use sheaf_ecs::scene::SceneInstance;

use super::game::*;

const TWO: &str = "[entity.a]\nCresset.reach = 10\n\n# Second.\n[entity.b]\nCresset.reach = 20\n";

pub fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scenes").join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn watched(name: &str, text: &str) -> (World, SceneInstance, PathBuf) {
    let path = folder(name).join("level.toml");
    fs::write(&path, text).unwrap();
    let mut world = game();
    let level = world.spawn_scene(&Scene::from_path(&path).unwrap()).unwrap();
    (world, level, path)
}

fn reaches(world: &World) -> Vec<f32> {
    world.query::<&Cresset>().iter().map(|cresset| cresset.reach).collect()
}

#[test]
fn no_start_of_an_edited_file_is_applied() {
    for (name, old) in [("cut", TWO), ("cut-unended", TWO.trim_end())] {
        let (mut world, mut level, path) = watched(name, old);
        let new = TWO.replace("0\n", "5\n");
        for cut in 0..new.len() {
            fs::write(&path, &new[..cut]).unwrap();
            assert!(!world.refresh_scene(&mut level).unwrap_or(false), "{}", &new[..cut]);
        }
        fs::write(&path, new).unwrap();
        assert!(world.refresh_scene(&mut level).unwrap());
        assert_eq!(reaches(&world), [15.0, 25.0]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_is_open_for_writing_is_left_alone_however_it_looks() {
    use std::io::Write;

    let (mut world, mut level, path) = watched("slow", TWO);
    let mut file = fs::File::create(&path).unwrap();
    assert!(!world.refresh_scene(&mut level).unwrap());
    std::thread::sleep(Duration::from_secs(2));
    assert!(!world.refresh_scene(&mut level).unwrap());
    for piece in [TWO, "[entity.", "c]\n", "Cresset.reach = 3", "0\n"] {
        file.write_all(piece.as_bytes()).unwrap();
        assert!(!world.refresh_scene(&mut level).unwrap());
    }
    drop(file);
    assert!(world.refresh_scene(&mut level).unwrap());
    assert_eq!(reaches(&world), [10.0, 20.0, 30.0]);
}

#[test]
fn a_shorter_file_is_applied_once_it_has_rested() {
    let (mut world, mut level, path) = watched("shorter", TWO);
    let start = Instant::now();
    fs::write(&path, "[entity.a]\nCresset.reach = 10\n").unwrap();
    while !world.refresh_scene(&mut level).unwrap() {
        assert!(start.elapsed() < Duration::from_secs(30));
        std::thread::sleep(Duration::from_millis(50));
    }
    assert!(start.elapsed() > Duration::from_secs(1));
    assert_eq!(reaches(&world), [10.0]);
}

#[test]
fn one_late_look_is_enough() {
    let (mut world, mut level, path) = watched("late", TWO);
    fs::write(&path, "").unwrap();
    std::thread::sleep(Duration::from_millis(1600));
    assert!(world.refresh_scene(&mut level).unwrap() && world.is_empty());
}

#[test]
fn what_the_program_saved_itself_is_applied_at_once_unless_it_is_an_update() {
    let (mut world, mut level, path) = watched("own", TWO);
    let [a] = named(&level, ["a"]);
    world.get_mut::<Cresset>(a).unwrap().reach = 1.0;
    world.scene_writer().update(&mut level).unwrap().save_to_path(&path).unwrap();
    world.get_mut::<Cresset>(a).unwrap().reach = 2.0;
    world.scene_writer().update(&mut level).unwrap();
    assert!(!world.refresh_scene(&mut level).unwrap());
    assert_eq!(reaches(&world), [2.0, 20.0]);

    // Once that update has been seen in the file, its coming back is another program's doing.
    level.scene().save_to_path(&path).unwrap();
    assert!(!world.refresh_scene(&mut level).unwrap());
    fs::write(&path, TWO.replace("10", "1.0")).unwrap();
    assert!(world.refresh_scene(&mut level).unwrap());
    assert_eq!(reaches(&world), [1.0, 20.0]);

    scene("entity.a.Cresset.reach = 3").save_to_path(&path).unwrap();
    assert!(world.refresh_scene(&mut level).unwrap());
    assert_eq!(reaches(&world), [3.0]);
}

#[cfg(target_os = "linux")]
#[test]
fn an_unchanged_file_is_not_read_even_if_its_time_is_in_the_future() {
    let bytes_read = || -> usize {
        let counts = fs::read_to_string("/proc/thread-self/io").ok();
        let count = |counts: String| counts.lines().next()?.strip_prefix("rchar: ")?.parse().ok();
        counts.and_then(count).expect("the kernel counts what a thread reads")
    };
    let text = format!("{TWO}#{}\n", "-".repeat(50_000));
    let (mut world, mut level, path) = watched("idle", &text);
    let tomorrow = std::time::SystemTime::now() + Duration::from_secs(86_400);
    fs::File::options().write(true).open(path).unwrap().set_modified(tomorrow).unwrap();
    for _ in 0..2 {
        assert!(!world.refresh_scene(&mut level).unwrap());
        std::thread::sleep(Duration::from_millis(30));
    }
    let before = bytes_read();
    (0..100).for_each(|_| assert!(!world.refresh_scene(&mut level).unwrap()));
    assert!(bytes_read() - before < text.len());
}
