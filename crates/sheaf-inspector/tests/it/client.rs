//! Plays both the page and the game's loop.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value as Json, json};
use sheaf_ecs::World;
use sheaf_inspector::{Inspector, InspectorBuilder};

pub struct Client {
    pub world: World,
    pub inspector: Inspector,
    /// Such as `127.0.0.1:4000`.
    pub host: String,
    pub token: String,
    /// Called for each poll that lets the simulation run.
    pub simulate: fn(&mut World),
}

impl Client {
    pub fn new(world: World) -> Self {
        Self::with(world, Inspector::builder())
    }

    pub fn with(world: World, options: InspectorBuilder) -> Self {
        let inspector = options.quiet().start().unwrap();
        let parts: Vec<_> = inspector.url().split('/').map(str::to_owned).collect();
        let (host, token) = (parts[2].clone(), parts[3].clone());
        Self { world, inspector, host, token, simulate: |_| {} }
    }

    /// Sends a request to the inspector's own port, and does not wait.
    pub fn send(&self, line: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let framing = format!("Connection: close\r\nContent-Length: {}", body.len());
        let request = format!("{line} HTTP/1.1\r\n{headers}\r\n{framing}\r\n\r\n{body}");
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    pub fn post(&self, body: &str) -> TcpStream {
        self.send(&format!("POST /{}/api", self.token), &format!("Host: {}", self.host), body)
    }

    pub fn frame(&mut self) {
        if self.inspector.poll(&mut self.world) {
            (self.simulate)(&mut self.world);
        }
    }

    /// Runs frames until the request is answered. An error is the reason that the page shows.
    pub fn ask(&mut self, request: Json) -> Result<Json, String> {
        let stream = self.post(&request.to_string());
        let reader = std::thread::spawn(move || response(stream));
        while !reader.is_finished() {
            self.frame();
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
        match reader.join().unwrap() {
            (200, body) => Ok(serde_json::from_str(&body).unwrap()),
            (422, reason) => Err(reason),
            other => panic!("unexpected response {other:?}"),
        }
    }

    pub fn run(&mut self, verb: &str) -> Json {
        self.ask(json!({ "do": verb })).unwrap()
    }

    pub fn edit(&mut self, edit: Json) -> Result<Json, String> {
        self.ask(json!({ "do": "edit", "edit": edit }))
    }
}

/// The status and the body.
pub fn response(mut stream: TcpStream) -> (u16, String) {
    let mut bytes = Vec::new();
    // A server that refuses a body unread resets the connection after its answer.
    _ = stream.read_to_end(&mut bytes);
    let text = String::from_utf8(bytes).unwrap();
    (text[9..12].parse().unwrap(), text.split_once("\r\n\r\n").unwrap().1.to_owned())
}
