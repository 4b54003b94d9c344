//! Whom the server answers, and how much it takes.

use std::io::ErrorKind::{TimedOut, WouldBlock};
use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;
use sheaf_ecs::World;
use sheaf_inspector::Inspector;

use crate::client::{Client, response};

#[test]
fn the_page_needs_the_token_and_the_servers_own_host_and_origin() {
    let (client, other) = (Client::new(World::new()), Client::new(World::new()));
    let (host, token) = (&client.host, &client.token);
    let get =
        |path: &str, headers: &str| response(client.send(&format!("GET {path}"), headers, "")).0;
    let (page, own) = (format!("/{token}/"), format!("Host: {host}"));
    assert!(host.starts_with("127.0.0.1:"));
    assert_eq!(get(&page, &own), 200);
    assert_eq!(get(&page, &own.replace("127.0.0.1", "localhost")), 200);
    assert_eq!(get(&page, &format!("{own}\r\nOrigin: http://{host}")), 200);
    assert_eq!(get(&format!("{page}../Cargo.toml"), &own), 404);
    for path in ["/", "/main.js", &format!("/{}/", other.token), &format!("/{}/", &token[1..])] {
        assert_eq!(get(path, &own), 403, "{path}");
    }
    for headers in [
        own.replace("127.0.0.1", "elsewhere.invalid"),
        format!("Host: {}", other.host),
        format!("{own}\r\nOrigin: http://{}", other.host),
        format!("{own}\r\nOrigin: null"),
    ] {
        assert_eq!(get(&page, &headers), 403, "{headers}");
        let post = client.send(&format!("POST {page}api"), &headers, r#"{"do":"pause"}"#);
        assert_eq!(response(post).0, 403, "{headers}");
    }
}

#[test]
fn malformed_and_oversized_requests_never_reach_the_game() {
    let client = Client::new(World::new());
    let dead_id = r#"{"do":"details","entities":["1v0"],"items":1}"#;
    for body in ["", r#"{"do":"explode"}"#, dead_id, &"[".repeat(5000)] {
        assert_eq!(response(client.post(body)).0, 400);
    }
    assert_eq!(response(client.post(&" ".repeat(256 * 1024 + 1))).0, 413);
}

#[test]
fn the_queue_is_bounded_and_a_request_that_timed_out_is_not_applied() {
    let mut client = Client::new(World::new());
    let spawn = json!({ "do": "edit", "edit": { "kind": "spawn" } }).to_string();
    let waiting: Vec<_> = (0..40).map(|_| client.post(&spawn)).collect();
    let statuses: Vec<_> = waiting.into_iter().map(|stream| response(stream).0).collect();
    let count = |wanted| statuses.iter().filter(|status| **status == wanted).count();
    assert_eq!((count(503), count(429)), (32, 8));
    (0..32).for_each(|_| client.frame());
    assert_eq!(client.run("status")["entities"], 0);
}

#[test]
fn a_browser_that_reads_nothing_does_not_hold_up_polls() {
    let mut client = Client::new(World::new());
    let _unread = client.post(r#"{"do":"edit","edit":{"kind":"spawn"}}"#);
    while client.run("status")["entities"] == 0 {}
    assert_eq!(client.world.len(), 1);
}

/// Whether the server has closed the connection by now, without an answer.
fn is_closed(stream: &mut TcpStream) -> bool {
    stream.set_nonblocking(true).unwrap();
    matches!(stream.read(&mut [0]), Ok(0))
}

#[test]
fn a_connection_past_the_limit_waits_until_an_idle_one_is_closed() {
    let client = Client::new(World::new());
    let mut idle: Vec<_> = (0..64).map(|_| TcpStream::connect(&client.host).unwrap()).collect();
    let (page, own) = (format!("GET /{}/", client.token), format!("Host: {}", client.host));
    assert_eq!(response(client.send(&page, &own, "")).0, 200);
    assert!(idle.iter_mut().any(is_closed));
}

#[test]
fn headers_or_a_body_that_trickle_in_are_cut_off() {
    let client = Client::new(World::new());
    let start = format!("POST /{}/api HTTP/1.1\r\nHost: {}\r\n", client.token, client.host);
    let trickle = |rest: &str| {
        let mut stream = TcpStream::connect(&client.host).unwrap();
        stream.write_all(format!("{start}{rest}").as_bytes()).unwrap();
        stream.set_read_timeout(Some(std::time::Duration::from_millis(200))).unwrap();
        let mut answer = [0; 12];
        // Far fewer bytes than any limit on size.
        for _ in 0..200 {
            _ = stream.write_all(b"1");
            match stream.read(&mut answer) {
                Err(error) if matches!(error.kind(), WouldBlock | TimedOut) => {}
                read => return String::from_utf8_lossy(&answer[..read.unwrap_or(0)]).into_owned(),
            }
        }
        panic!("the connection is still open");
    };
    assert_eq!(trickle("X-Slow: "), "");
    assert_eq!(trickle("Content-Length: 1000\r\n\r\n"), "HTTP/1.1 408");
}

#[test]
fn a_connection_that_reads_no_answers_is_closed() {
    let client = Client::new(World::new());
    let request =
        format!("GET /{}/style.css HTTP/1.1\r\nHost: {}\r\n\r\n", client.token, client.host);
    let mut stream = TcpStream::connect(&client.host).unwrap();
    stream.set_write_timeout(Some(std::time::Duration::from_secs(120))).unwrap();
    let error =
        std::iter::repeat_with(|| stream.write_all(request.as_bytes())).find_map(Result::err);
    assert!(!matches!(error.unwrap().kind(), WouldBlock | TimedOut));
}

#[test]
fn saving_writes_only_the_hosts_paths_and_reports_failure() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("inspected.sheaf");
    let options = Inspector::builder().save_file(&path).save_file(path.join("not-a-folder"));
    let mut client = Client::with(World::new(), options);
    client.edit(json!({ "kind": "spawn" })).unwrap();
    assert!(client.ask(json!({ "do": "save", "output": 1 })).is_err());
    assert!(client.ask(json!({ "do": "save", "output": 2 })).unwrap_err().contains("no such file"));
    assert_eq!(client.run("status")["unsaved"], true);
    assert_eq!(client.ask(json!({ "do": "save", "output": 0 })).unwrap()["unsaved"], false);
    let mut loaded = World::new();
    loaded.load_from_path(&path).unwrap();
    assert_eq!(loaded.len(), 1);
}

#[test]
fn a_taken_port_is_an_error_that_names_it() {
    let first = Client::new(World::new());
    let port = first.host.split_once(':').unwrap().1;
    let error = Inspector::builder().port(port.parse().unwrap()).start().unwrap_err();
    assert!(error.to_string().contains(&format!("cannot listen on port {port}")));
}

#[test]
fn a_request_that_outlasts_every_timeout_gets_its_own_answer() {
    let options = Inspector::builder().save_with("Save", "", |_, _| {
        std::thread::sleep(std::time::Duration::from_secs(15));
        Err("the disk is full".into())
    });
    let mut client = Client::with(World::new(), options);
    assert_eq!(client.ask(json!({ "do": "save", "output": 0 })).unwrap_err(), "the disk is full");
}

#[test]
fn a_changed_file_is_overwritten_only_by_the_page_that_was_told_of_those_contents() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("contested.sheaf");
    std::fs::write(&path, "first").unwrap();
    let options = Inspector::builder().save_file(&path);
    let options = options.save_with("Note", &path, |_, path| Ok(std::fs::write(path, "note")?));
    let mut client = Client::with(World::new(), options);
    let mut save = |output: usize, page: &str| {
        client.ask(json!({ "do": "save", "output": output, "page": page })).is_ok()
    };
    assert!(save(0, "a") && save(1, "a") && save(0, "b"));
    for output in [0, 1] {
        std::fs::write(&path, "newer").unwrap();
        assert!(!save(output, "a") && !save(output, "b"));
        std::fs::write(&path, "newest").unwrap();
        assert!(!save(output, "b"));
        assert_eq!(std::fs::read(&path).unwrap(), b"newest");
        assert!(save(output, "b"));
    }
}
