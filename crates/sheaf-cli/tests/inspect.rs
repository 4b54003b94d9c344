//! Runs `sheaf inspect` and `sheaf demo`, and asks of them what their page would.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value as Json, json};

const SCENES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/scenes");

struct Running {
    child: Child,
    url: String,
}

impl Running {
    fn start(folder: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sheaf"));
        command.args(arguments).current_dir(folder).stdout(Stdio::piped());
        let mut running = Self { child: command.spawn().unwrap(), url: String::new() };
        BufReader::new(running.child.stdout.take().unwrap()).read_line(&mut running.url).unwrap();
        running
    }

    fn ask(&self, request: Json) -> Json {
        let (parts, body) = (self.url.split('/').collect::<Vec<_>>(), request.to_string());
        let (host, token, length) = (parts[2], parts[3], body.len());
        let mut stream = TcpStream::connect(host).unwrap();
        let headers = format!("Host: {host}\r\nConnection: close\r\nContent-Length: {length}");
        write!(stream, "POST /{token}/api HTTP/1.1\r\n{headers}\r\n\r\n{body}").unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).expect(&response)
    }

    fn set_reach_of_harbour(&self, text: &str) {
        let found = self.ask(json!({
            "do": "outline", "page": "", "search": "harbour", "query": "Beacon", "open": [],
            "first": 0, "count": 1,
        }));
        let of =
            json!({ "kind": "component", "name": "Beacon", "entities": [found["rows"][0]["id"]] });
        let (steps, action) = (json!([{ "field": "reach" }]), json!({ "set": text }));
        let edit = json!({ "kind": "field", "of": of, "steps": steps, "action": action });
        self.ask(json!({ "do": "edit", "edit": edit }));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

#[test]
fn inspect_writes_only_the_edit_back_to_a_scene() {
    let folder = empty_folder("inspect");
    let before = fs::read_to_string(format!("{SCENES}/level.toml")).unwrap();
    fs::write(folder.join("level.toml"), &before).unwrap();
    let schema = format!("{SCENES}/game.schema.json");
    let editor = Running::start(&folder, &["inspect", "level.toml", "--schema", &schema]);
    editor.set_reach_of_harbour("95.5");
    editor.ask(json!({ "do": "save", "output": 0 }));
    let after = fs::read_to_string(folder.join("level.toml")).unwrap();
    assert_eq!(after, before.replace("reach = 80.0", "reach = 95.5"));
}

#[test]
fn the_demo_runs_rewinds_and_saves_files_that_inspect_can_edit() {
    let folder = empty_folder("demo");
    let demo = Running::start(&folder, &["demo", "--rocks", "10"]);
    while demo.ask(json!({ "do": "status" }))["timeline"]["frame"].as_u64() < Some(5) {}
    assert_eq!(demo.ask(json!({ "do": "scrub", "frame": 0 }))["timeline"]["paused"], true);
    (0..2).for_each(|output| _ = demo.ask(json!({ "do": "save", "output": output })));
    assert!(fs::read_to_string(folder.join("sheaf-demo.toml")).unwrap().contains("harbour"));

    let editor = Running::start(&folder, &["inspect", "sheaf-demo.sheaf", "-o", "edited.sheaf"]);
    editor.set_reach_of_harbour("95.5");
    editor.ask(json!({ "do": "save", "output": 0 }));
    let mut diff = Command::new(env!("CARGO_BIN_EXE_sheaf"));
    let diff = diff.args(["diff", "sheaf-demo.sheaf", "edited.sheaf"]).current_dir(&folder);
    let differences = String::from_utf8(diff.output().unwrap().stdout).unwrap();
    assert!(differences.lines().count() == 1 && differences.contains("95.5"), "{differences}");
}
