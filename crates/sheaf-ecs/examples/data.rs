//! Lists and edits a value through its schema, as a console or a property panel would.

use sheaf_ecs::{Data, Error};

#[derive(Data, Default)]
struct Beacon {
    /// How far the signal carries, in kilometres.
    #[data(range = 0.0..=500.0)]
    reach: f32,
    /// What the lamp does.
    mode: Mode,
}

#[derive(Data, Default)]
enum Mode {
    #[default]
    Dark,
    Pulsing {
        #[data(default = 1.5)]
        seconds: f32,
    },
}

fn main() -> Result<(), Error> {
    let mut beacon = Beacon::default();
    for field in Beacon::schema().fields() {
        println!("{} = {}    // {}", field.name(), beacon.get_path(field.name())?, field.doc());
    }

    let before = beacon.to_value()?;
    beacon.set_path("reach", 80)?;
    beacon.set_path("mode", "Pulsing")?;
    for difference in before.diff(&beacon.to_value()?) {
        println!("changed {difference}");
    }

    for (path, number) in [("reach", 9000), ("mode.secnods", 2)] {
        if let Err(error) = beacon.set_path(path, number) {
            println!("\nerror: {error}");
        }
    }
    Ok(())
}
