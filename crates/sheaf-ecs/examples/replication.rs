//! A server replicates its world over loopback sockets, to one client from the start and to one
//! that joins late.

use std::error::Error;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::thread;

use sheaf_ecs::delta::{Feed, Replica};
use sheaf_ecs::prelude::*;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
struct Position(f32);

/// Only the server knows it, so it need not be `Data`.
#[derive(Component)]
struct Speed(f32);

fn main() -> Outcome<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let (mut world, mut feed) = (World::new(), Feed::builder().without::<Speed>().build());
    let mut ships: Vec<_> = world.spawn_batch((0..1000).map(|n| Position(n as f32))).collect();
    let (mut sockets, mut clients) = (Vec::new(), Vec::new());

    for tick in 0..10 {
        if tick == 0 || tick == 6 {
            let address = listener.local_addr()?;
            clients.push(thread::spawn(move || client(address)));
            let (mut socket, _) = listener.accept()?;
            if let Some(so_far) = feed.catch_up() {
                println!("a late joiner catches up with {} bytes", so_far.len());
                send(&mut socket, &so_far)?;
            }
            sockets.push(socket);
        }

        world.despawn(ships.remove(0))?;
        ships.push(world.spawn((Position(0.0), Speed(1.5))));
        world.query_mut::<(&mut Position, &Speed)>().for_each(|(at, speed)| at.0 += speed.0);

        let delta = feed.delta(&world)?;
        println!("tick {tick}: {} bytes", delta.len());
        sockets.iter_mut().try_for_each(|socket| send(socket, &delta))?;
    }

    drop(sockets);
    for client in clients {
        let copy = client.join().expect("the client does not panic")?;
        assert_eq!(positions(&copy), positions(&world));
        println!("a client agrees about all {} ships", copy.len());
    }
    Ok(())
}

fn client(server: SocketAddr) -> Outcome<World> {
    let mut socket = TcpStream::connect(server)?;
    let (mut world, mut replica) = (World::new(), Replica::new());
    while let Some(delta) = receive(&mut socket)? {
        replica.apply(&mut world, &delta)?;
    }
    Ok(world)
}

fn send(socket: &mut TcpStream, delta: &[u8]) -> io::Result<()> {
    socket.write_all(&(delta.len() as u64).to_le_bytes())?;
    socket.write_all(delta)
}

/// The next delta, or `None` once the server has hung up.
fn receive(socket: &mut TcpStream) -> io::Result<Option<Vec<u8>>> {
    let (mut length, mut delta) = ([0; 8], Vec::new());
    match socket.read_exact(&mut length) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
        other => other?,
    }
    socket.take(u64::from_le_bytes(length)).read_to_end(&mut delta)?;
    Ok(Some(delta))
}

fn positions(world: &World) -> Vec<(Entity, Position)> {
    let query = world.query::<(Entity, &Position)>();
    let mut all: Vec<_> = query.iter().map(|(ship, at)| (ship, *at)).collect();
    all.sort_by_key(|(ship, _)| *ship);
    all
}

#[test]
fn both_clients_end_with_the_data_of_the_server() {
    main().unwrap();
}
