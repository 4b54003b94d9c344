//! Runs Python functions as the systems of a Sheaf schedule.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::PyList;
use sheaf_ecs::{IntoSystems, Phase, Time, World};

use crate::error::{BusyError, Result, bad_data};
use crate::home::{Home, lock};

#[pyclass(module = "sheaf_ecs._native")]
pub struct Schedule {
    pub schedule: Mutex<sheaf_ecs::Schedule>,
    /// Stands in for the world that is being stepped, which would be slow to make each time.
    spare: World,
    frame: Arc<Mutex<Option<Frame>>>,
}

/// What the systems need while a frame runs. Between frames Rust holds no Python object, so the
/// garbage collector sees every cycle.
struct Frame {
    home: Py<Home>,
    /// The systems by number, and the Python world that they take.
    systems: Py<PyList>,
    world: Py<PyAny>,
    error: Option<PyErr>,
}

#[pymethods]
impl Schedule {
    #[new]
    fn new() -> Self {
        let mut schedule = sheaf_ecs::Schedule::new();
        schedule.set_threads(1);
        Self { schedule: Mutex::new(schedule), spare: World::new(), frame: Arc::default() }
    }

    fn add(
        &mut self,
        phase: &str,
        name: &str,
        number: usize,
        before: Vec<String>,
        after: Vec<String>,
    ) -> Result {
        let phase = match phase {
            "startup" => Phase::Startup,
            "first" => Phase::First,
            "fixed_update" => Phase::FixedUpdate,
            "update" => Phase::Update,
            "post_update" => Phase::PostUpdate,
            "last" => Phase::Last,
            _ => {
                let help = "give startup, first, fixed_update, update, post_update or last";
                return Err(bad_data(format!("there is no phase `{phase}`"), help));
            }
        };
        let frame = self.frame.clone();
        let system =
            move |world: &mut World| Python::attach(|py| call_system(py, &frame, world, number));
        let system = before.iter().fold(system.named(name), |system, next| system.before(&**next));
        let system = after.iter().fold(system, |system, previous| system.after(&**previous));
        lock(&self.schedule).add(phase, system);
        Ok(())
    }

    /// Runs a frame of that many seconds, or else one step.
    fn run(
        &mut self,
        home: Bound<'_, Home>,
        systems: Py<PyList>,
        world: Py<PyAny>,
        seconds: Option<f64>,
    ) -> Result {
        let delta = seconds.map(duration).transpose()?;
        let turn = home.get().own_for_kernels(home.py(), "run a schedule")?;
        if turn.is_in_frame {
            let text = "a schedule is already running on this world\n\
                        help: let its step end first, or call the other schedule's functions directly";
            return Err(BusyError::new_err(text).into());
        }
        *lock(&self.frame) =
            Some(Frame { home: home.clone().unbind(), systems, world, error: None });
        let outcome = turn.lend_for_frame(&mut self.spare, |world| match delta {
            Some(delta) => lock(&self.schedule).run(world, delta),
            None => lock(&self.schedule).step(world),
        });
        let frame = lock(&self.frame).take();
        match frame.and_then(|frame| frame.error) {
            Some(error) => Err(error.into()),
            None => Ok(outcome?),
        }
    }
}

/// As in Rust, the frame goes on after an error and reports the first. Ctrl+C skips the rest of it.
fn call_system(py: Python<'_>, frame: &Mutex<Option<Frame>>, world: &mut World, number: usize) {
    let mut frame = lock(frame);
    let frame = frame.as_mut().expect("systems run only in a frame");
    let is_exit = |error: &PyErr| !error.is_instance_of::<PyException>(py);
    if frame.error.as_ref().is_some_and(is_exit) {
        return;
    }
    let call = || frame.systems.bind(py).get_item(number)?.call1((&frame.world,));
    let outcome = frame.home.get().host(py, world, call);
    if let Err(error) = outcome
        && (frame.error.is_none() || is_exit(&error))
    {
        frame.error = Some(error);
    }
}

fn duration(seconds: f64) -> Result<Duration> {
    let invalid =
        |_| bad_data(format!("{seconds} is not a length of time"), "give seconds, from 0 up");
    Duration::try_from_secs_f64(seconds).map_err(invalid)
}

/// The counts of steps and frames, and the seconds of `delta` and `elapsed`.
#[pyfunction]
pub fn time(py: Python<'_>, home: &Home) -> Result<(u64, u64, f64, f64)> {
    let turn = home.beside_values(py)?;
    let time = turn.world.time();
    Ok((time.steps(), time.frames(), time.delta().as_secs_f64(), time.elapsed_secs()))
}

#[pyfunction]
pub fn set_step(py: Python<'_>, home: &Home, seconds: f64, max_steps: u32) -> Result {
    let world = &mut home.own(py, "set the step")?.world;
    world.init_resource::<Time>();
    Ok(world.resource_mut::<Time>()?.set_step(duration(seconds)?, max_steps)?)
}
