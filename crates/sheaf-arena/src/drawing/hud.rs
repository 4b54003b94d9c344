//! The words and gauges over the field.

use glam::{Vec2, Vec3};
use sheaf_ecs::prelude::*;
use sheaf_net::{Predicted, Remote};

use super::canvas::{Canvas, rgb};
use crate::simulation::{Caption, Hull, Player, Score};

const BRIGHT: Vec3 = rgb(0xEAF4FF);
const MUTED: Vec3 = rgb(0x8497CC);
const DARK: Vec3 = rgb(0x1B2650);
const BLUE: Vec3 = rgb(0x2EC4FF);
const PINK: Vec3 = rgb(0xFF4D8D);
const GOLD: Vec3 = rgb(0xFFD166);

/// Words that fade from the top of the window. It is transient, so a rewind or a load keeps it.
#[derive(Resource, Default)]
#[resource(transient)]
pub struct Notice {
    text: &'static str,
    seconds_left: f32,
}

impl Notice {
    pub fn new(text: &'static str) -> Self {
        Self { text, seconds_left: 1.0 }
    }
}

/// Online, the other players' ships are remote and not predicted.
type OwnShip = (With<Player>, Or<(Without<Remote>, With<Predicted>)>);

pub fn status(hulls: Query<&Hull, OwnShip>, score: Res<Score>, mut canvas: ResMut<Canvas>) {
    canvas.text(Vec2::new(16.0, 20.0), 2.0, MUTED, "HULL");
    let (lost, all) = hulls.single().map_or((1, 1), |hull| (hull.damage, hull.strength));
    let health = 1.0 - (lost as f32 / all as f32).min(1.0);
    let (corner, size) = (Vec2::new(92.0, 20.0), Vec2::new(200.0, 14.0));
    canvas.fill(corner, size, DARK);
    canvas.fill(corner, size.with_x(size.x * health), if health > 0.35 { BLUE } else { PINK });

    canvas.text(Vec2::new(752.0, 20.0), 2.0, MUTED, "SCORE");
    canvas.text(Vec2::new(848.0, 20.0), 2.0, BRIGHT, &format!("{:06}", score.points));
}

pub fn captions(captions: Query<&Caption>, mut canvas: ResMut<Canvas>) {
    for caption in captions {
        canvas.shade(Vec2::ZERO, Canvas::SIZE, |_, behind| behind * 0.4);
        let body_height = caption.body.lines().count() as f32 * 26.0;
        let top = 240.0 - body_height / 2.0;
        canvas.centred_text(top + 4.0, 8.0, PINK, &caption.heading);
        canvas.centred_text(top, 8.0, BRIGHT, &caption.heading);
        canvas.centred_text(top + 104.0, 2.0, MUTED, &caption.body);
        canvas.centred_text(top + 132.0 + body_height, 2.0, GOLD, &caption.prompt);
    }
}

pub fn notice(mut notice: ResMut<Notice>, mut canvas: ResMut<Canvas>, time: Res<Time>) {
    if notice.seconds_left > 0.0 {
        canvas.centred_text(20.0, 2.0, GOLD * notice.seconds_left, notice.text);
        notice.seconds_left -= time.delta_secs();
    }
}
