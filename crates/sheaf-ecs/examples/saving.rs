//! Saves a world to a file, and loads it in a later version of the game whose type has changed.

use sheaf_ecs::prelude::*;

#[derive(Component, Data)]
struct Lantern {
    period: f32,
    wick: String,
}

/// What `Lantern` has become: renamed, with one field renamed and widened, one new and one gone.
#[derive(Component, Data, Debug)]
#[data(alias = "Lantern")]
struct Beacon {
    #[data(alias = "period")]
    pulse_seconds: f64,
    #[data(default = 80.0)]
    reach: f32,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::temp_dir().join(format!("harbour-{}.sheaf", std::process::id()));

    let mut old = World::new();
    let harbour = old.spawn(Lantern { period: 2.5, wick: "flax".into() });
    old.set_key(harbour, "harbour")?;
    old.save_to_path(&path)?;

    let mut new = World::new();
    // Only needed here, where the program still has the old type as well.
    new.register::<Beacon>()?;
    let report = new.load_from_path(&path)?;
    println!("{:?} is {:?}", new.key(harbour), new.get::<Beacon>(harbour)?);
    println!("dropped: {:?}", report.dropped());

    Ok(std::fs::remove_file(path)?)
}
