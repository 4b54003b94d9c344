//! What one process runs of an online game: perhaps a host with its bots, and perhaps a guest.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sheaf_arena::{Buttons, Guest, Host, Result};
use sheaf_ecs::Scene;
use sheaf_inspector::Inspector;
use sheaf_net::prelude::*;

/// A ticket in the file is replaced well before it expires.
const TICKET_LIFE: Duration = Duration::from_secs(120);

pub struct Party {
    hosting: Option<Hosting>,
    pub guest: Option<Guest>,
    pub inspector: Option<Inspector>,
    pub deadline: Option<Instant>,
}

struct Hosting {
    host: Host,
    bots: Vec<Guest>,
    ticket_file: PathBuf,
    /// Whom the ticket in the file admits, and when it was made.
    invited: (ClientId, Instant),
}

impl Party {
    /// Starts a host. With `plays`, this process is also its first guest.
    pub fn host(
        level: &Scene,
        listen: Option<SocketAddr>,
        bots: u8,
        ticket_file: &Path,
        plays: bool,
    ) -> Result<Self> {
        let mut host = Host::new(level.clone(), listen)?;
        let mut join = || Guest::new(level.clone(), &host.invite());
        let guest = plays.then(&mut join).transpose()?;
        let bots = (0..bots).map(|_| join()).collect::<Result<_>>()?;
        if fs::read(ticket_file).is_ok_and(|bytes| Ticket::from_bytes(&bytes).is_err()) {
            let help = "name another file with `--ticket`";
            return Err(format!(
                "`{}` exists, and is no ticket\nhelp: {help}",
                ticket_file.display()
            )
            .into());
        }
        let invited = write_ticket(&mut host, ticket_file)?;
        eprintln!(
            "hosting at {}; a ticket for `--join` is in `{}`",
            host.address(),
            ticket_file.display()
        );
        let hosting = Some(Hosting { host, bots, ticket_file: ticket_file.to_owned(), invited });
        Ok(Self { hosting, guest, inspector: None, deadline: None })
    }

    pub fn join(level: Scene, ticket_file: &Path) -> Result<Self> {
        let bytes = fs::read(ticket_file).map_err(|why| {
            let help = "start a game with `--host`, and copy its ticket here";
            format!("cannot read `{}`: {why}\nhelp: {help}", ticket_file.display())
        })?;
        let guest = Some(Guest::new(level, &Ticket::from_bytes(&bytes)?)?);
        Ok(Self { hosting: None, guest, inspector: None, deadline: None })
    }

    pub fn is_over(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Lets `delta` pass. Without buttons, a bot plays for the guest.
    pub fn run(&mut self, buttons: Option<Buttons>, delta: Duration) -> Result {
        if let Some(hosting) = &mut self.hosting {
            hosting.run(delta, self.inspector.as_mut())?;
        }
        if let Some(guest) = &mut self.guest {
            guest.run(buttons.unwrap_or_else(|| guest.bot_buttons()), delta)?;
        }
        Ok(())
    }

    /// The host's world if there is one, and else the guest's.
    pub fn world(&self) -> Option<&sheaf_ecs::World> {
        let hosted = self.hosting.as_ref().map(|hosting| &hosting.host.world);
        hosted.or(self.guest.as_ref().map(|guest| &guest.world))
    }
}

impl Hosting {
    fn run(&mut self, delta: Duration, mut inspector: Option<&mut Inspector>) -> Result {
        let host = &mut self.host;
        if inspector.as_mut().is_none_or(|inspector| inspector.poll(&mut host.world)) {
            host.run(delta)?;
        } else {
            host.server.receive(&mut host.world, delta)?;
        }
        if let Some(inspector) = inspector {
            inspector.record_timings(&host.simulation);
            inspector.record_traffic(host.server.traffic());
        }
        let (invited, since) = self.invited;
        let mut is_used = host.server.clients().any(|client| client == invited);
        for (client, reason) in host.server.departures() {
            eprintln!("{client} has left: {reason}");
            is_used |= client == invited;
        }
        if is_used || since.elapsed() > TICKET_LIFE {
            self.invited = write_ticket(host, &self.ticket_file)?;
        }
        self.bots.iter_mut().try_for_each(|bot| bot.run(bot.bot_buttons(), delta))
    }
}

impl Drop for Hosting {
    fn drop(&mut self) {
        // The ticket is of no use any more, so it does no harm if this fails.
        _ = fs::remove_file(&self.ticket_file);
    }
}

/// Replaces the file in one move, so that a guest never reads half a ticket.
fn write_ticket(host: &mut Host, path: &Path) -> Result<(ClientId, Instant)> {
    let ticket = host.invite();
    let draft = path.with_added_extension(format!("{}.new", std::process::id()));
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create_new(true).open(&draft);
    file.and_then(|mut file| file.write_all(&ticket.to_bytes()))
        .and_then(|()| fs::rename(&draft, path))
        .map_err(|why| format!("cannot write `{}`: {why}", path.display()))?;
    Ok((ticket.client(), Instant::now()))
}
