//! A duel over several levels, and its presentation. Nothing here knows of the network.

use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

/// The buttons that each player holds in this step.
#[derive(Resource, Data, Clone, Default)]
pub struct Buttons(pub [u8; 2]);

pub const LEFT: u8 = 1;
pub const RIGHT: u8 = 2;
pub const FIRE: u8 = 4;

const HITS_TO_WIN: u32 = 3;

/// The state that owns the ships and their shells.
#[derive(Component, Data, Clone, Default)]
struct Level;

/// What outlasts a level.
#[derive(Resource, Data, Clone, Default)]
pub struct Tally {
    pub levels: u32,
    pub shots: u32,
    pub hits: u32,
}

#[derive(Component, Data, Clone)]
struct Ship {
    player: usize,
    hits: u32,
    reload: u32,
}

#[derive(Component, Data, Clone)]
struct Shell {
    speed: i32,
    range: u32,
}

#[derive(Component, Data, Clone)]
struct Position(i32);

#[derive(Event, Data, Clone)]
struct Shot {
    player: usize,
}

#[derive(Event, Data, Clone)]
struct Hit {
    at: i32,
}

/// Fills a new world, and returns the schedule that steps it.
pub fn rules(world: &mut World) -> Result<Schedule> {
    world.insert_resource(Tally::default());
    world.insert_resource(Buttons::default());
    world.define_state::<Level>().on_enter(begin_level).register()?;
    world.push_state::<Level>()?;
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, (sail, fly, judge));
    Ok(schedule)
}

fn begin_level(world: &mut World) -> Result<()> {
    let tally = world.resource_mut::<Tally>()?;
    tally.levels += 1;
    let distance = 40 + 5 * (tally.levels % 4) as i32;
    for (player, start) in [-distance, distance].into_iter().enumerate() {
        world.spawn((Ship { player, hits: 0, reload: 0 }, Position(start)));
    }
    Ok(())
}

fn sail(
    ships: Query<(&mut Ship, &mut Position)>,
    buttons: Res<Buttons>,
    mut tally: ResMut<Tally>,
    mut shots: EventWriter<Shot>,
    mut commands: Commands,
) {
    for (ship, position) in ships {
        let holds = |button| buttons.0[ship.player] & button != 0;
        position.0 += i32::from(holds(RIGHT)) - i32::from(holds(LEFT));
        ship.reload = ship.reload.saturating_sub(1);
        if holds(FIRE) && ship.reload == 0 {
            let speed = [3, -3][ship.player];
            commands.spawn((Shell { speed, range: 60 }, Position(position.0 + 2 * speed)));
            shots.send(Shot { player: ship.player });
            ship.reload = 12;
            tally.shots += 1;
        }
    }
}

fn fly(
    shells: Query<(Entity, &mut Shell, &mut Position), Without<Ship>>,
    mut ships: Query<(&mut Ship, &Position)>,
    mut tally: ResMut<Tally>,
    mut hits: EventWriter<Hit>,
    mut commands: Commands,
) {
    for (id, shell, position) in shells {
        position.0 += shell.speed;
        shell.range -= 1;
        if let Some((ship, _)) = ships.iter_mut().find(|(_, at)| at.0.abs_diff(position.0) <= 2) {
            ship.hits += 1;
            tally.hits += 1;
            hits.send(Hit { at: position.0 });
            shell.range = 0;
        }
        if shell.range == 0 {
            commands.despawn(id);
        }
    }
}

fn judge(ships: Query<&Ship>, mut commands: Commands) {
    if ships.iter().any(|ship| ship.hits >= HITS_TO_WIN) {
        commands.switch_state::<Level>();
    }
}

/// Counts what a real game would play and draw.
#[derive(Resource, Default)]
#[resource(transient)]
pub struct Effects {
    /// Played at once, so a few may turn out to have been mispredicted.
    pub shots_heard: u32,
    /// Played only once they are certain.
    pub shots_confirmed: u32,
    pub hits_announced: u32,
    pub sparks: u32,
}

#[derive(Component)]
struct Spark {
    frames_left: u32,
}

/// Returns the schedule that draws the world and plays its sounds.
pub fn presentation(world: &mut World) -> Result<Schedule> {
    world.insert_resource(Effects::default());
    let mut schedule = Schedule::presentation();
    schedule.add(Phase::Update, (play_sounds, scatter_sparks, fade_sparks));
    schedule.attach(world)?;
    Ok(schedule)
}

fn play_sounds(
    mut shots: EventReader<Shot>,
    mut certain_shots: ConfirmedEvents<Shot>,
    mut certain_hits: ConfirmedEvents<Hit>,
    mut effects: ResMut<Effects>,
) {
    effects.shots_heard += shots.read().count() as u32;
    effects.shots_confirmed += certain_shots.read().count() as u32;
    effects.hits_announced += certain_hits.read().count() as u32;
}

/// What a presentation spawns is transient, so peers need not agree on it.
fn scatter_sparks(
    mut hits: EventReader<Hit>,
    mut effects: ResMut<Effects>,
    mut commands: Commands,
) {
    for hit in hits.read() {
        for frames_left in 5..10 {
            commands.spawn((Spark { frames_left }, Position(hit.at)));
            effects.sparks += 1;
        }
    }
}

fn fade_sparks(
    sparks: Query<(Entity, &mut Spark, &mut Position), With<Transient>>,
    mut commands: Commands,
) {
    for (id, spark, position) in sparks {
        position.0 += 1;
        spark.frames_left -= 1;
        if spark.frames_left == 0 {
            commands.despawn(id);
        }
    }
}
