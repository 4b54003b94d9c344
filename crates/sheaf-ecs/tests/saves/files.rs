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
fn the_fixture_of_format_1_is_read_and_written_alike() {
    let fixture = include_bytes!("format-1.sheaf");
    let world = loaded(fixture);
    assert_eq!(world.get::<Manifest>(nth(0)).unwrap().title, "Ærø");
    assert_eq!(world.checksum().unwrap(), 0x05bf_0328_ea16_6916);
    assert!(bytes(&world) == fixture && bytes(&tool(fixture)) == fixture);
    assert_same(&world, &game(8));
}
