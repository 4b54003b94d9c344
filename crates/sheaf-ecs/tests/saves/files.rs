//! Saves as files and streams, and the format's fixture.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::*;

pub fn folder(name: &str) -> PathBuf {
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{}", std::process::id()));
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

#[test]
fn a_failed_save_leaves_the_old_file_and_nothing_else() {
    #[derive(Data)]
    struct Chain(Option<Box<Chain>>);
    #[derive(Resource, Data)]
    struct TooDeep(Chain);

    let (folder, mut world) = (folder("atomic"), fleet(3000));
    let path = folder.join("slot.sheaf");
    fleet(8).save_to_path(&path).unwrap();
    world.save_to_path(&path).unwrap();
    let save = bytes(&world);
    // It comes after the tables, so much was written by the time that it fails.
    world.insert_resource(TooDeep((0..300).fold(Chain(None), |tail, _| Chain(Some(tail.into())))));
    assert_fails(world.save_to_path(&path), &["TooDeep", "nested"]);
    assert!(std::fs::read(&path).unwrap() == save);
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);

    world.load_from_path(&path).unwrap();
    assert!(bytes(&world) == save);
    std::fs::write(&path, [&save[..], b"x"].concat()).unwrap();
    assert_fails(world.load_from_path(&path), &["more bytes follow"]);
    assert_fails(world.load_from_path(folder.join("absent.sheaf")), &["absent.sheaf"]);
    assert_fails(world.save_to_path(folder.join("absent/slot.sheaf")), &["slot.sheaf"]);
    std::fs::remove_dir_all(folder).unwrap();
}

#[cfg(unix)]
#[test]
fn saving_follows_a_link_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = folder("link");
    let (real, link) = (folder.join("real"), folder.join("link"));
    std::fs::write(&real, "old").unwrap();
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o600)).unwrap();
    symlink(&real, &link).unwrap();
    fleet(8).save_to_path(&link).unwrap();
    assert!(link.is_symlink() && std::fs::read(&real).unwrap() == bytes(&fleet(8)));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    std::fs::remove_dir_all(folder).unwrap();
}

/// The sorted names of what is in `folder`.
fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Each way of writing a file in place of another.
#[cfg(unix)]
const WRITERS: &[fn(&Path) -> sheaf_ecs::Result<()>] = &[
    |path| fleet(8).save_to_path(path),
    #[cfg(feature = "scene")]
    |path| "[entity.ship]\n".parse::<Scene>()?.save_to_path(path),
];

#[cfg(unix)]
#[test]
fn saving_follows_a_chain_of_links_to_a_file_that_is_not_there_yet() {
    use std::os::unix::fs::symlink;
    for write in WRITERS {
        let folder = folder("chain");
        std::fs::create_dir(folder.join("cloud")).unwrap();
        symlink("cloud/latest", folder.join("slot")).unwrap();
        symlink("third", folder.join("cloud/latest")).unwrap();
        write(&folder.join("slot")).unwrap();
        assert!(folder.join("slot").is_symlink() && folder.join("cloud/latest").is_symlink());
        assert_eq!(names_in(&folder.join("cloud")), ["latest", "third"]);

        // A new file has the permissions that the process gives any other.
        std::fs::write(folder.join("plain"), "").unwrap();
        let permissions = |name| folder.join(name).metadata().unwrap().permissions();
        assert_eq!(permissions("slot"), permissions("plain"));

        symlink("loop", folder.join("loop")).unwrap();
        assert_fails(write(&folder.join("loop")), &["loop", "symbolic links"]);
        assert!(folder.join("loop").is_symlink());
    }
}

#[cfg(unix)]
#[test]
fn only_a_writable_regular_file_that_is_no_store_is_replaced() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = folder("irreplaceable");
    let store = include_bytes!("store/format-1.store");
    std::fs::write(folder.join("store"), store).unwrap();
    std::fs::write(folder.join("kept"), "old").unwrap();
    std::fs::set_permissions(folder.join("kept"), PermissionsExt::from_mode(0o444)).unwrap();
    symlink("kept", folder.join("link")).unwrap();
    std::fs::create_dir(folder.join("folder")).unwrap();
    assert!(
        std::process::Command::new("mkfifo").arg(folder.join("pipe")).status().unwrap().success()
    );
    let cases = [
        ("folder", "not a regular file"),
        ("kept", "write-protected"),
        ("link", "write-protected"),
        ("pipe", "not a regular file"),
        ("store", "it is a store"),
    ];
    for write in WRITERS {
        for (name, problem) in cases {
            assert_fails(write(&folder.join(name)), &[name, problem]);
        }
    }
    assert_eq!(names_in(&folder), cases.map(|(name, _)| name));
    assert_eq!(std::fs::read(folder.join("kept")).unwrap(), b"old");
    assert!(std::fs::read(folder.join("store")).unwrap() == store);
}

#[test]
fn a_save_removes_the_leftovers_of_killed_saves_and_nothing_else() {
    let folder = folder("leftovers");
    let others = [".sheaf-my-notes.tmp", ".sheaf-notes.tmp", "notes.tmp"];
    for name in others.iter().chain(&[".sheaf-a1B2c3D4e5F6.tmp", ".sheaf-4021-0.tmp"]) {
        std::fs::write(folder.join(name), "half").unwrap();
    }
    fleet(8).save_to_path(folder.join("slot")).unwrap();
    assert_eq!(names_in(&folder), [&others[..], &["slot"]].concat());
}

#[cfg(feature = "serde")]
#[test]
fn a_save_under_way_survives_another_and_replaces_no_store_that_appears_meanwhile() {
    /// Acts in the middle of the save that it is a part of.
    #[derive(serde::Deserialize, Default)]
    struct Meanwhile {
        #[serde(skip)]
        act: Option<Box<dyn Fn() + Send + Sync>>,
    }
    impl serde::Serialize for Meanwhile {
        fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            self.act.iter().for_each(|act| act());
            out.serialize_unit()
        }
    }
    #[derive(Resource, Data)]
    struct Interruption(#[data(serde)] Meanwhile);

    let folder = folder("meanwhile");
    let path = folder.join("slot");
    let save_during = |act: fn(&Path)| {
        let mut world = World::new();
        let same_path = path.clone();
        let act = Box::new(move || act(&same_path));
        world.insert_resource(Interruption(Meanwhile { act: Some(act) }));
        world.save_to_path(&path)
    };
    save_during(|path| fleet(8).save_to_path(path).unwrap()).unwrap();
    assert!(std::fs::read(&path).unwrap().windows(12).any(|bytes| bytes == b"Interruption"));

    // A kill would leave the temporary file, with no lock on it.
    static TEMPORARY: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    save_during(|path| _ = TEMPORARY.set(names_in(path.parent().unwrap()).remove(0))).unwrap();
    assert_ne!(TEMPORARY.get().unwrap(), "slot");
    std::fs::write(folder.join(TEMPORARY.get().unwrap()), "half").unwrap();

    let make_store =
        |path: &Path| std::fs::write(path, include_bytes!("store/format-1.store")).unwrap();
    assert_fails(save_during(make_store), &["it is a store"]);
    assert_eq!(names_in(&folder), ["slot"]);
}

#[test]
fn an_error_in_a_files_bytes_names_the_file() {
    let path = folder("named").join("slot 3");
    let named = format!("cannot read `{}`: ", path.display());
    let spoilt = |good: Vec<u8>| {
        let mut newer = good.clone();
        newer[8] = 99;
        let cut = good[..20].to_vec();
        [(newer, "format 99"), (cut, "cut short"), (b"some notes".to_vec(), "not a Sheaf")]
    };
    let longer = ([bytes(&fleet(8)), vec![0]].concat(), "more bytes follow");
    for (contents, cause) in spoilt(bytes(&fleet(8))).into_iter().chain([longer]) {
        std::fs::write(&path, contents).unwrap();
        assert_fails(World::new().load_from_path(&path), &[&named, cause]);
    }
    #[cfg(feature = "store")]
    for (contents, cause) in spoilt(include_bytes!("store/format-1.store").to_vec()) {
        std::fs::write(&path, contents).unwrap();
        assert_fails(World::new().loader().load_store(&path), &[&named, cause]);
        assert_fails(Store::open(&path, &mut World::new()), &[&named, cause]);
    }
}

#[test]
fn a_load_takes_bytes_as_they_come_and_stops_at_the_end() {
    struct Trickle<'a>(&'a [u8]);
    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            (&mut self.0).take(3).read(buffer)
        }
    }

    let stream = [bytes(&fleet(8)), bytes(&fleet(300)), b"next".to_vec()].concat();
    let (mut input, mut world) = (Trickle(&stream), World::new());
    for expected in [6, 298] {
        world.load(&mut input).unwrap();
        assert_eq!(world.len(), expected);
    }
    assert_eq!(input.0, b"next");
}

#[test]
fn failures_of_the_stream_are_reported() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("unplugged"))
        }
    }
    impl Write for Broken {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Err(io::Error::other("unplugged"))
        }
    }

    let (save, mut world) = (bytes(&fleet(8)), fleet(8));
    assert_fails(world.save(&mut [0; 100][..]), &["cannot write the save"]);
    assert_fails(world.save(Broken), &["unplugged"]);
    assert_fails(world.load(save[..200].chain(Broken)), &["cannot read the save: unplugged"]);
}

/// `format-1.sheaf` is the save of `game(8)`. Later versions must go on reading it.
#[test]
fn the_fixture_of_format_1_is_read_whole() {
    let fixture = include_bytes!("format-1.sheaf");
    let mut world = loaded(fixture);
    assert_eq!(world.get::<Manifest>(nth(0)).unwrap().title, "Ærø");
    assert_eq!(world.checksum().unwrap(), 0x05bf_0328_ea16_6916);
    // Only the game knows the requirements, which format 1 does not list.
    assert!(bytes(&world) == bytes(&loaded(&bytes(&tool(fixture)))));
    assert_same(&world, &game(8));
    // Format 1 has only the systems' short names. The rest is known once they have claimed those.
    schedule().attach(&mut world).unwrap();
    assert!(bytes(&world) == bytes(&game(8)));
}

#[test]
fn a_report_of_progress_can_stop_a_save_or_a_load() {
    let folder = folder("progress");
    let path = folder.join("slot.sheaf");
    let large = fleet(3000);
    let half = bytes(&large).len() as u64 / 2;
    let stop_halfway = |done: u64| match done < half {
        true => Ok(()),
        false => Err(io::Error::new(io::ErrorKind::Interrupted, "cancelled")),
    };
    let mut small = fleet(8);
    let before = bytes(&small);
    small.save_to_path(&path).unwrap();
    assert_fails(large.saver().on_progress(&stop_halfway).save_to_path(&path), &["cancelled"]);
    assert_eq!(std::fs::read(&path).unwrap(), before);
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);

    large.saver().on_progress(&|_| Ok(())).save_to_path(&path).unwrap();
    assert_fails(small.loader().on_progress(&stop_halfway).load_from_path(&path), &["cancelled"]);
    assert_eq!(bytes(&small), before);
    small.loader().on_progress(&|_| Ok(())).load_from_path(&path).unwrap();
    assert_eq!(bytes(&small), bytes(&large));
}
